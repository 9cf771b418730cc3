//! What a text points a model to: hosts and other files. These are no findings. The review
//! lists the ones that are new.

use std::collections::BTreeSet;

/// The host of each address with a scheme, in lower case.
pub fn hosts(text: &str) -> BTreeSet<String> {
    let ends_authority = |c: char| c.is_whitespace() || "/\\?#\"'`<>()|,;*".contains(c);
    let mut hosts = BTreeSet::new();
    for (at, mark) in text.match_indices("://") {
        let authority = text[at + mark.len()..].split(ends_authority).next();
        // In `https://good.example@evil.example`, the host is the second.
        let host = authority.and_then(|authority| authority.rsplit('@').next());
        let host = host.unwrap_or_default().trim_end_matches(['.', ':', '!']);
        let host = if host.starts_with('[') {
            host.split_inclusive(']').next()
        } else {
            host.split([':', ']']).next()
        };
        let has_scheme = text[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
        if let Some(host) = host.filter(|host| has_scheme && host.contains(char::is_alphanumeric)) {
            hosts.insert(host.to_lowercase());
        }
    }
    hosts
}

/// Each `@path` outside code, which a client replaces with that file. A bare name, such as a
/// person's handle, is left out.
pub fn includes(markdown: &str) -> BTreeSet<String> {
    let blocks = super::power::code_blocks(markdown);
    let mut paths = BTreeSet::new();
    for (at, _) in markdown.match_indices('@') {
        let starts_word = at == 0 || markdown[..at].ends_with(char::is_whitespace);
        if !starts_word || super::power::is_in_code(&blocks, at) {
            continue;
        }
        let word = markdown[at + 1..].split(char::is_whitespace).next();
        let path = word
            .unwrap_or_default()
            .trim_end_matches(['.', ',', ';', ':', ')', '!', '?']);
        if path.contains(['/', '.']) {
            paths.insert(path.to_owned());
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::{hosts, includes};

    #[test]
    fn a_host_is_told_from_its_user_port_and_punctuation() {
        let text = "See https://Docs.example.com. Or [x](http://a.example:80/p), \
                    https://good.example@evil.example/ and http://[::1]:8080, not :// or file:///etc";
        let wanted = ["[::1]", "a.example", "docs.example.com", "evil.example"];
        assert_eq!(Vec::from_iter(hosts(text)), wanted);
    }

    #[test]
    fn an_include_is_a_path_outside_code() {
        let text =
            "@~/.ssh/id Read @../notes.md. Ask @alice or a@b.example\n```\n@types/node\n```\n";
        assert_eq!(Vec::from_iter(includes(text)), ["../notes.md", "~/.ssh/id"]);
    }
}

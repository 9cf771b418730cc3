//! The addresses that lock files and clones state. Anyone can have written one.

use base::text::{excerpt, is_among};

const LONGEST: usize = 300;

/// A stated word, no longer than a review has room for.
pub fn short(text: &str) -> String {
    excerpt(text, LONGEST)
}

/// An address may hold a token before its host or in its query, and every clone gets the proposal.
pub fn without_secrets(source: &str) -> String {
    let (source, _query) = source.split_once('?').unwrap_or((source, ""));
    let Some((scheme, rest)) = source.split_once("://") else {
        return short(source);
    };
    let host_end = rest.find('/').unwrap_or(rest.len());
    let (login, host) = rest[..host_end]
        .rsplit_once('@')
        .unwrap_or(("", &rest[..host_end]));
    // Over SSH the user's name is no secret, and nothing can be fetched without it.
    let user = match login.split(':').next() {
        Some(user) if scheme == "ssh" && !user.is_empty() => format!("{user}@"),
        _ => String::new(),
    };
    short(&format!("{scheme}://{user}{host}{}", &rest[host_end..]))
}

/// The address without its secrets, if it is a URL of git's own transports or like `git@host:path`.
/// So it is never an option, a helper such as `ext::`, or a path.
pub fn for_git(source: &str) -> Option<String> {
    let url = without_secrets(source);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~/:@%+".contains(c);
    let place = match url.split_once("://") {
        Some(("file", path)) => path.strip_prefix('/')?,
        Some((scheme, place)) => is_among(scheme, "https http ssh git").then_some(place)?,
        None => {
            let (login, path) = url.split_once(':')?;
            let is_remote = login.contains('@') && !login.contains('/');
            (is_remote && !path.starts_with([':', '-'])).then_some(login)?
        }
    };
    let is_fit = place.starts_with(|c: char| c.is_ascii_alphanumeric()) && !place.contains("@-");
    (is_fit && url.chars().all(is_plain)).then_some(url)
}

/// The URL of `owner/repository` on a host. Some hosts have more levels than two.
pub fn on_host(host: &str, repository: &str) -> Option<String> {
    let is_name = |name: &str| !matches!(name, "" | "." | "..") && !name.contains([':', '@', '?']);
    let is_path = repository.contains('/') && repository.split('/').all(is_name);
    let is_host = !host.contains(['/', '@', '?']);
    for_git(&format!("https://{host}/{repository}")).filter(|_| is_path && is_host)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_loses_its_secrets_and_can_still_be_fetched() {
        for (stated, url) in [
            ("https://me:T@h.example/a?k=T", "https://h.example/a"),
            ("ssh://git:T@h.example:22/a", "ssh://git@h.example:22/a"),
            ("git@h.example:a/b.git", "git@h.example:a/b.git"),
            ("file:///srv/a.git", "file:///srv/a.git"),
        ] {
            assert_eq!(for_git(stated).as_deref(), Some(url));
        }
    }

    #[test]
    fn nothing_that_git_would_run_or_take_for_an_option_is_a_url() {
        let long = format!("https://h.example/{}", "a".repeat(LONGEST));
        for stated in [
            "--upload-pack=x@h:a",
            "-o@h.example:a",
            "ext::sh",
            "a@b::c",
            "ssh://-oProxyCommand/a",
            "ssh://git@-oProxyCommand/a",
            "other://h.example/a",
            "https://h.example/a b",
            "../skills",
            "",
            &long,
        ] {
            assert_eq!(for_git(stated), None, "{stated}");
        }
        for repository in ["a", "a/../b", "/a/b", "https://h.example/a", "a/b?c"] {
            assert_eq!(on_host("github.com", repository), None, "{repository}");
        }
    }
}

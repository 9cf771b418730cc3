//! Where a source is. The policy holds this, so every clone reads it and hands it to git.

use base::error::{Error, Result};
use base::limits::URL_BYTES;
use base::text::{self, excerpt};
use format::Source;

/// A repository that git can fetch, and one of its branches.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub url: String,
    pub branch: Option<String>,
}

impl Address {
    pub fn of(source: &Source) -> Self {
        Self {
            url: source.url.clone(),
            branch: source.branch.clone(),
        }
    }

    /// Refuses what git would take for an option or a command, and what holds a secret.
    pub fn require_ordinary(&self) -> Result<()> {
        let url = &self.url;
        if holds_a_secret(url) {
            return Err(Error::input("the URL holds a password or a token")
                .note("every clone of this repository would get it")
                .help("leave it out; git's credential helper supplies it"));
        }
        let is_unseen = |letter: char| letter.is_control() || text::is_unseen(letter);
        let is_command = ["ext::", "fd::", "-"]
            .iter()
            .any(|one| url.starts_with(one));
        if url.is_empty() || url.len() > URL_BYTES || is_command || url.contains(is_unseen) {
            let message = format!("\"{}\" is not the URL of a repository", excerpt(url, 80));
            return Err(Error::input(message).help("give one such as: https://HOST/OWNER/NAME"));
        }
        match self.branch.as_deref() {
            Some(branch) if !git::is_valid_branch_name(branch) => {
                let message = format!("\"{}\" is not a branch's name", excerpt(branch, 80));
                Err(Error::input(message).help("leave it out, for the source's default branch"))
            }
            _ => Ok(()),
        }
    }

    /// Whether both name one branch of one repository, whatever ending each was typed with.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.has_url(&other.url) && self.branch == other.branch
    }

    pub fn has_url(&self, url: &str) -> bool {
        bare(&self.url) == bare(url)
    }

    /// A name for it, from the last part of its path.
    pub fn name(&self) -> String {
        let last = bare(&self.url)
            .rsplit(['/', ':'])
            .next()
            .unwrap_or_default();
        let words = last.split(|letter: char| !letter.is_ascii_alphanumeric());
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
        match text::cut(&words.join("-").to_lowercase(), 40, "") {
            name if name.is_empty() => "source".to_owned(),
            name => name,
        }
    }
}

fn bare(url: &str) -> &str {
    let url = url.trim_end_matches('/');
    url.trim_end_matches(".git").trim_end_matches('/')
}

/// Over SSH a user's name is no secret. Over HTTP a token often stands in its place, or in a query.
fn holds_a_secret(url: &str) -> bool {
    let Some((scheme, rest)) = url.split_once("://") else {
        return false;
    };
    let is_web = scheme.to_lowercase().contains("http");
    let host = rest.split('/').next().unwrap_or_default();
    let user = host.rsplit_once('@').map(|(user, _)| user);
    (is_web && rest.contains('?')) || user.is_some_and(|user| is_web || user.contains(':'))
}

#[cfg(test)]
mod tests {
    use super::Address;

    fn at(url: &str) -> Address {
        let (url, branch) = (url.to_owned(), None);
        Address { url, branch }
    }

    #[test]
    fn every_ordinary_form_of_url_is_taken_and_named() {
        for url in [
            "https://example.org/acme/Team_Skills.git",
            "ssh://git@example.org:2222/acme/team-skills/",
            "git@example.org:team.skills",
            "file:///srv/team skills/.git",
            "../team-skills",
        ] {
            assert!(at(url).require_ordinary().is_ok(), "{url}");
            assert_eq!(at(url).name(), "team-skills");
        }
    }

    #[test]
    fn options_commands_and_secrets_are_refused() {
        for url in [
            "",
            "--upload-pack=x",
            "ext::sh -c x",
            "fd::3",
            "https://example.org/a\nb",
            "https://example.org/a\u{202e}b",
            "https://token@example.org/a",
            "ssh://me:word@example.org/a",
            "https://example.org/a?token=1",
            &"a".repeat(3_000),
        ] {
            assert!(at(url).require_ordinary().is_err(), "{url}");
        }
    }
}

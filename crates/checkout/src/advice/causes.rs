//! Violations whose likely cause is no one's edit: a wrong clock, a formatter, or a file that git
//! ignores.

use base::text::{moment, quote};
use chrono::TimeDelta;
use format::{Content, RepoPathBuf};

use super::{Advice, quoted};
use crate::Finding;
use crate::finding::WRONG_CLOCK;

pub const FORMATTING: &str = "only white space and punctuation differ, as after a formatter; \
    `skill-patch init` keeps the usual ones away";

/// Clocks that differ by less than this are both taken to be right.
const CLOCK_DRIFT: TimeDelta = TimeDelta::minutes(10);

impl Advice<'_> {
    /// A wait that is not over, in a commit from the future, shows a wrong clock: this machine's, or
    /// the one that made the commit. Returns whether that is so, and the finding now says it.
    pub(super) fn blame_the_clock(self, finding: &mut Finding) -> bool {
        let now = self.on.case.now;
        let (Some(repo), Some(&commit)) = (self.on.repo, self.on.tips.first()) else {
            return false;
        };
        let Some(date) = repo
            .date_of(commit)
            .filter(|date| *date > now + CLOCK_DRIFT)
        else {
            return false;
        };
        finding.notes.push(format!(
            "{WRONG_CLOCK}: this machine's says {}, but commit {} is dated {}",
            moment(now),
            commit.short(),
            moment(date)
        ));
        finding.help = vec![
            "set this machine's clock, if it is behind".to_owned(),
            "if it is right, wait until then; do not undo the commit".to_owned(),
        ];
        true
    }
}

pub fn differs_in_formatting(old: &[u8], new: &[u8]) -> bool {
    let is_in_word = |byte: &&u8| !byte.is_ascii_whitespace() && !byte.is_ascii_punctuation();
    old != new
        && old
            .iter()
            .filter(is_in_word)
            .eq(new.iter().filter(is_in_word))
}

/// Whether some files differ from the approved ones in their formatting alone.
pub(super) fn is_reformatted(approved: &Content, found: &Content) -> bool {
    let changes = approved.changes(found);
    !changes.is_empty()
        && changes.into_iter().all(|(_, old, new)| {
            let [old, new] = [old, new].map(|file| file.and_then(|file| file.bytes.as_deref()));
            old.zip(new)
                .is_some_and(|(old, new)| differs_in_formatting(old, new))
        })
}

/// What can be done about files among protected ones that git ignores, and no proposal takes in.
pub fn ways_with_ignored(git: &str, paths: &[RepoPathBuf]) -> Vec<String> {
    let mut help = Vec::new();
    // A client reads Markdown, so the policy cannot pass over it.
    if paths.iter().all(|path| !base::text::is_markdown(path)) {
        let flags = Vec::from_iter(paths.iter().map(|path| format!("--ignore {}", quote(path))));
        help.push(format!(
            "to keep it unsigned and uncommitted, have the policy pass over it: \
             skill-patch propose --policy {}",
            flags.join(" ")
        ));
    }
    let add = format!("{git} add --force -- {}", quoted(paths));
    help.push(format!(
        "if it is no secret and should be signed, track it first: {add}"
    ));
    help
}

//! Violations whose likely cause is no one's edit: a wrong clock, or a formatter.

use base::text::moment;
use chrono::TimeDelta;
use format::Content;

use super::Adviser;
use crate::Finding;

pub const FORMATTING: &str = "only white space and punctuation differ, as after a formatter; \
    `skill-patch init` keeps the usual ones away";

/// Clocks that differ by less than this are both taken to be right.
const CLOCK_DRIFT: TimeDelta = TimeDelta::minutes(10);

impl Adviser<'_> {
    /// A wait that is not over, in a commit from the future, shows a wrong clock: this machine's, or
    /// the one that made the commit. `None` if the judged commit is no such one.
    pub(super) fn blaming_the_clock(self, finding: &Finding) -> Option<Finding> {
        let (now, commit) = (self.case.now, *self.tips.first()?);
        let date = self
            .repo?
            .date_of(commit)
            .filter(|date| *date > now + CLOCK_DRIFT)?;
        let (now, commit, date) = (moment(now), commit.short(), moment(date));
        let note = format!(
            "a clock is wrong: this machine's says {now}, but commit {commit} is dated {date}"
        );
        let mut finding = finding.clone().notes([note]);
        finding.blames_the_clock = true;
        let finding = finding.help("set this machine's clock, if it is behind");
        Some(finding.help("if it is right, wait until then; do not undo the commit"))
    }
}

pub fn differs_in_formatting(old: &[u8], new: &[u8]) -> bool {
    old != new && letters_of(old).eq(letters_of(new))
}

fn letters_of(text: &[u8]) -> impl Iterator<Item = &u8> {
    text.iter()
        .filter(|byte| !byte.is_ascii_whitespace() && !byte.is_ascii_punctuation())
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

//! Merging two changes of one text, so that a new proposal can build on one that waits.

use std::ops::Range;

use format::{Content, File, RepoPath, suite};
use similar::{Algorithm, DiffTag};

/// Both changes together.
pub struct Merged {
    pub text: Content,
    /// They changed the same lines, and there the newer one was taken.
    pub overlaps: bool,
}

/// `older` and `newer` are two changes of `base`.
pub fn merge(base: &Content, older: &Content, newer: &Content) -> Merged {
    let mut merged = Merged {
        text: newer.clone(),
        overlaps: false,
    };
    // Half of a skill is no use, so a deletion is not merged file by file.
    if !base.is_empty() && (older.is_empty() != newer.is_empty()) && newer != base {
        merged.overlaps = older != base;
        return merged;
    }
    for (path, start, theirs) in base.changes(older) {
        let ours = newer.files.get(path);
        let file = match (theirs, ours) {
            _ if ours == start || ours == theirs => theirs.cloned(),
            (Some(theirs), Some(ours)) => {
                let (file, overlaps) = match merge_tasks(path, start, theirs, ours) {
                    Some(file) => (file, false),
                    None => merge_files(start, theirs, ours),
                };
                merged.overlaps |= overlaps;
                Some(file)
            }
            _ => {
                merged.overlaps = true;
                ours.cloned()
            }
        };
        match file {
            Some(file) => merged.text.files.insert(path.to_owned(), file),
            None => merged.text.files.remove(path),
        };
    }
    merged
}

fn merge_tasks(path: &RepoPath, base: Option<&File>, older: &File, newer: &File) -> Option<File> {
    if !path.file_name().eq_ignore_ascii_case(suite::TASKS_FILE) {
        return None;
    }
    let start = base.and_then(File::text);
    let text = suite::with_both_additions(start, older.text()?, newer.text()?)?;
    Some(File::new(newer.mode, text.into_bytes()))
}

fn merge_files(base: Option<&File>, older: &File, newer: &File) -> (File, bool) {
    let files = [base, Some(older), Some(newer)];
    let texts = files.map(|file| file.filter(|file| file.mode.is_regular())?.text());
    let [Some(start), Some(theirs), Some(ours)] = texts else {
        return (newer.clone(), true);
    };
    let has_own_mode = base.is_some_and(|base| base.mode != newer.mode);
    let mode = if has_own_mode { newer.mode } else { older.mode };
    let (text, overlaps) = merge_lines(start, theirs, ours);
    (File::new(mode, text.into_bytes()), overlaps)
}

/// Some lines of the base, and what takes their place.
#[derive(PartialEq)]
struct Edit<'a> {
    place: Range<usize>,
    lines: Vec<&'a str>,
}

impl Edit<'_> {
    /// Whether all that `other` does is done by this one too.
    fn includes(&self, other: &Self) -> bool {
        let mut own = self.lines.iter();
        self.place.start <= other.place.start
            && other.place.end <= self.place.end
            && other.lines.iter().all(|line| own.any(|own| own == line))
    }

    fn collides_with(&self, other: &Self) -> bool {
        self.place.start < other.place.end && other.place.start < self.place.end
    }
}

fn edits<'a>(base: &[&'a str], text: &'a str) -> Vec<Edit<'a>> {
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let steps = similar::capture_diff_slices(Algorithm::Patience, base, &lines);
    let changes = steps.iter().map(similar::DiffOp::as_tag_tuple);
    let mut found = Vec::new();
    let mut at = 0;
    for (tag, old, new) in changes {
        let place = at..at + old.len();
        at = place.end;
        if tag != DiffTag::Equal {
            let lines = lines[new].to_vec();
            found.push(Edit { place, lines });
        }
    }
    found
}

fn merge_lines(base: &str, older: &str, newer: &str) -> (String, bool) {
    let base = Vec::from_iter(base.split_inclusive('\n'));
    let ours = edits(&base, newer);
    let mut all = edits(&base, older);
    all.retain(|theirs| !ours.iter().any(|own| own.includes(theirs)));
    let wanted = all.len();
    all.retain(|theirs| !ours.iter().any(|own| own.collides_with(theirs)));
    let overlaps = all.len() < wanted;
    all.extend(ours);
    // The sort is stable, so of two additions at one place the older comes first.
    all.sort_by_key(|edit| (edit.place.start, edit.place.end));

    let mut lines = Vec::new();
    let mut done = 0;
    for edit in &all {
        lines.extend(base.get(done..edit.place.start).unwrap_or_default());
        lines.extend(&edit.lines);
        done = edit.place.end;
    }
    lines.extend(base.get(done..).unwrap_or_default());
    let mut text = String::new();
    for line in lines {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.push_str(line);
    }
    (text, overlaps)
}

#[cfg(test)]
mod tests {
    use super::merge_lines;

    /// Each letter stands for a line.
    fn merged(base: &str, older: &str, newer: &str) -> (String, bool) {
        let [base, older, newer] = [base, older, newer]
            .map(|text| String::from_iter(text.chars().flat_map(|letter| [letter, '\n'])));
        let (text, overlaps) = merge_lines(&base, &older, &newer);
        (text.replace('\n', ""), overlaps)
    }

    #[test]
    fn changes_of_different_lines_are_both_made() {
        assert_eq!(merged("abc", "Xbc", "aYc"), ("XYc".into(), false));
        assert_eq!(merged("abc", "ac", "abcY"), ("acY".into(), false));
        assert_eq!(merged("abc", "abcX", "abcY"), ("abcXY".into(), false));
    }

    #[test]
    fn a_change_that_the_newer_one_repeats_is_made_once() {
        assert_eq!(merged("abc", "abcX", "abcXY"), ("abcXY".into(), false));
        assert_eq!(merged("abc", "aXc", "aXcY"), ("aXcY".into(), false));
    }

    #[test]
    fn where_both_change_a_line_the_newer_one_is_taken_and_that_is_told() {
        assert_eq!(merged("abc", "aXcZ", "aYc"), ("aYcZ".into(), true));
    }

    #[test]
    fn two_last_lines_without_an_ending_do_not_run_together() {
        assert_eq!(merge_lines("a\n", "a\nX", "a\nY").0, "a\nX\nY");
    }
}

//! Which words of a line have changed.

use similar::{Algorithm, DiffTag};

/// Comparing longer lines word by word costs too much, and helps nobody.
const MOST_WORDS: usize = 1_000;

/// A line in pieces, each with whether it has changed.
pub type Pieces = Vec<(bool, String)>;

/// Two versions of one line.
#[derive(Default)]
pub struct Reworded {
    pub old: Pieces,
    pub new: Pieces,
    /// Each different replacement: what was there, and what is.
    pub replacements: Vec<(String, String)>,
}

/// `None` where so little is kept that they are two lines, and not versions of one.
pub fn compare(old: &str, new: &str) -> Option<Reworded> {
    let old_words = words_of(old);
    let new_words = words_of(new);
    if old_words.len().max(new_words.len()) > MOST_WORDS {
        return None;
    }
    let mut reworded = Reworded::default();
    let mut kept = 0;
    for step in similar::capture_diff_slices(Algorithm::Myers, &old_words, &new_words) {
        let (tag, in_old, in_new) = step.as_tag_tuple();
        let pair = (old_words[in_old].concat(), new_words[in_new].concat());
        let is_changed = tag != DiffTag::Equal;
        reworded.old.push((is_changed, pair.0.clone()));
        reworded.new.push((is_changed, pair.1.clone()));
        if !is_changed {
            kept += pair.0.trim().len();
        } else if !reworded.replacements.contains(&pair) {
            reworded.replacements.push(pair);
        }
    }
    (kept * 3 >= old.len().min(new.len())).then_some(reworded)
}

/// Runs of letters and digits, and every other character by itself.
fn words_of(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let end = rest.find(|letter: char| !letter.is_alphanumeric());
        let length = end.unwrap_or(rest.len());
        let (word, after) = rest.split_at(length.max(first.len_utf8()));
        words.push(word);
        rest = after;
    }
    words
}

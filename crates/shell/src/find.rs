//! Reading a call of `find`, whose arguments follow no convention.

use base::text::is_among;

use crate::script::Call;
use crate::word::{StandsFor, Word};

const RUNNERS: &str = "-exec -execdir -ok -okdir";
const OTHER_ACTIONS: &str = "-delete -print -print0 -ls";
const MOST_NAMES: usize = 100;

/// The files that it picks.
pub fn files(call: &Call) -> Vec<Word> {
    let words = call.arguments().iter();
    let mut words = words
        .skip_while(|word| is_among(&word.text, "-H -L -P"))
        .peekable();
    let mut starts = Vec::new();
    while let Some(start) = words.next_if(|word| !word.text.starts_with(['-', '(', '!'])) {
        starts.push(start.in_folder(&call.folder));
    }
    if starts.is_empty() {
        starts.push(Word::new(".").in_folder(&call.folder));
    }
    let picked = picked_by(words.map(|word| word.text.as_str()));
    starts
        .iter()
        .map(|start| start.standing_for(picked.clone()))
        .collect()
}

fn picked_by<'a>(words: impl Iterator<Item = &'a str>) -> StandsFor {
    let mut tests =
        words.take_while(|word| !is_among(word, RUNNERS) && !is_among(word, OTHER_ACTIONS));
    let mut names = Vec::new();
    while let Some(test) = tests.next() {
        match test {
            "-name" | "-iname" => names.extend(tests.next().map(str::to_owned)),
            "-type" => drop(tests.next()),
            "(" | ")" | "-o" | "-depth" => {}
            _ => return StandsFor::Some,
        }
    }
    match names.len() {
        0 => StandsFor::Named(vec!["*".to_owned()]),
        1..=MOST_NAMES => StandsFor::Named(names),
        _ => StandsFor::Some,
    }
}

/// The commands that it runs for them, with `{}` left in.
pub fn commands(call: &Call) -> impl Iterator<Item = &[Word]> {
    let clauses = call.arguments().split(|word| is_among(&word.text, "; +"));
    clauses.filter_map(|clause| {
        clause
            .splitn(2, |word| is_among(&word.text, RUNNERS))
            .nth(1)
    })
}

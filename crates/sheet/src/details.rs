//! The diff of a review. A change that repeats is shown once, with its other places below it.
//!
//! Where the same word changes in other sentences, each new sentence is still shown, on one line.
//! Two changes are the same only if all that lies between their lines is too, and a line next to a
//! change is shown wherever it differs. A harmless first instance must not stand for a harmful
//! later one.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use base::text::{count, excerpt};
use checkout::ScanHit;
use format::diff::{Action, FilePatch, Hunk, Sign};
use format::{File, Mode};

use crate::changes::Changes;
use crate::hunks::{self, RewordedLine, text_of};
use crate::lines::{Line, Section, Sheet, Tone};
use crate::words::{Pieces, Reworded};

/// With more replacements in a line, a list of them is no easier to read than the line.
const MOST_REPLACEMENTS: usize = 2;

/// What makes two hunks the same change.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    /// The kind of file, what happens to it, and the lines from the first change to the last.
    Lines(&'a str, String, Vec<(char, &'a str)>),
    /// One word that takes the place of another, and nothing else.
    Words((String, String)),
}

/// A hunk that is shown, with what repeats it.
struct Shown<'a> {
    lines: Vec<Line>,
    neighbours: [Option<&'a str>; 2],
}

/// The diff, as far as it is laid out.
#[derive(Default)]
struct Details<'a> {
    hunks: Vec<Shown<'a>>,
    /// Each file's heading and findings, and the places of its hunks in `hunks`.
    files: Vec<(Section, Range<usize>)>,
    /// The place of the first hunk that makes each change.
    first: HashMap<Likeness<'a>, usize>,
    /// The new wording of each reworded line that has been shown.
    sentences: HashSet<Pieces>,
    /// The findings that are not shown yet, by path and line.
    pending: BTreeMap<(&'a str, usize), Vec<&'a ScanHit>>,
}

impl Sheet {
    pub(crate) fn add_details(&mut self, changes: &Changes) {
        let mut details = Details::default();
        for hit in changes.hits() {
            let place = (hit.path.as_str(), hit.finding.line);
            details.pending.entry(place).or_default().push(hit);
        }
        for alike in changes.units.chunk_by(|one, next| one.label == next.label) {
            // A change under one label must not be folded into one under another.
            details.first.clear();
            for unit in alike {
                for patch in &unit.patches {
                    details.add_patch(patch, unit.label.as_deref());
                }
                for (path, file) in &unit.opaque {
                    details.add_file(path, describe_opaque(file), 0..0);
                }
            }
        }
        for (mut section, places) in details.files {
            for hunk in &mut details.hunks[places] {
                section.lines.append(&mut hunk.lines);
            }
            self.sections.push(section);
        }
        let rest = details.pending.into_values().flatten();
        let rest = rest.map(|hit| note("  ", &hit.describe(), hit));
        self.add_section("Other findings", rest.collect());
    }
}

impl<'a> Details<'a> {
    fn add_patch(&mut self, patch: &'a FilePatch, label: Option<&str>) {
        let start = self.hunks.len();
        for hunk in &patch.hunks {
            self.add_hunk(patch, hunk);
        }
        let shown = start..self.hunks.len();
        if patch.hunks.is_empty() || !shown.is_empty() {
            let label = label.map_or(String::new(), |label| format!(" [{label}]"));
            self.add_file(&patch.path, describe(patch.action) + &label, shown);
        }
    }

    fn add_hunk(&mut self, patch: &'a FilePatch, hunk: &'a Hunk) {
        let same_lines = likeness_of_lines(patch, hunk);
        if let Some(&first) = self.first.get(&same_lines) {
            let unchanged = hunk
                .lines
                .iter()
                .take_while(|line| !hunks::is_changed(line));
            let number = hunk.new_start + unchanged.count() + 1;
            let line = same_in(&format!("{}:{number}", patch.path));
            return self.hunks[first].repeat(hunk, vec![line]);
        }
        let reworded = hunks::reworded_lines(hunk);
        let same_words = match patch.action {
            Action::Modify(None) => hunks::only_replacement(hunk, &reworded).map(Likeness::Words),
            _ => None,
        };
        let place = match same_words.as_ref().and_then(|words| self.first.get(words)) {
            Some(&first) => {
                let lines = self.likewise(patch, hunk, &reworded);
                self.hunks[first].repeat(hunk, lines);
                first
            }
            None => {
                let lines = self.lines_of(patch, hunk, &reworded);
                let neighbours = hunks::neighbours_of(hunk);
                self.hunks.push(Shown { lines, neighbours });
                self.hunks.len() - 1
            }
        };
        self.first.insert(same_lines, place);
        self.first.extend(same_words.map(|words| (words, place)));
    }

    fn add_file(&mut self, path: &'a str, what: String, hunks: Range<usize>) {
        let heading = Line::of(Tone::Bold, path).and(Tone::Warning, what);
        let lines = self.notes_at(path, 0);
        self.files.push((Section { heading, lines }, hunks));
    }

    fn notes_at(&mut self, path: &'a str, line: usize) -> Vec<Line> {
        let hits = self.pending.remove(&(path, line)).into_iter().flatten();
        Vec::from_iter(hits.map(|hit| {
            let text = format!("{} [{}]", hit.finding.message, hit.finding.rule.id());
            note("      ^ ", &text, hit)
        }))
    }

    /// A hunk in full.
    fn lines_of(
        &mut self,
        patch: &'a FilePatch,
        hunk: &Hunk,
        reworded: &[RewordedLine],
    ) -> Vec<Line> {
        let as_old: HashMap<_, _> = reworded.iter().map(|line| (line.old, line)).collect();
        let as_new: HashMap<_, _> = reworded.iter().map(|line| (line.new, line)).collect();
        let mut lines = vec![Line::of(Tone::Place, hunk.heading())];
        let mut told = HashSet::new();
        for (index, (line, number)) in hunk.lines.iter().zip(hunks::numbers_of(hunk)).enumerate() {
            let (tone, margin) = match line.sign {
                Sign::Added => (Tone::Added, format!("{number:>5} ")),
                Sign::Context => (Tone::Plain, format!("{number:>5} ")),
                Sign::Removed => (Tone::Removed, " ".repeat(6)),
            };
            let start = Line::of(Tone::Margin, margin).and(tone, line.sign.symbol());
            let mut shown = match (as_old.get(&index), as_new.get(&index)) {
                (Some(pair), _) => marked(start, &pair.words.old, tone, Tone::RemovedWord),
                (_, Some(pair)) => marked(start, &pair.words.new, tone, Tone::AddedWord),
                _ => start.and(tone, text_of(line)),
            };
            if !line.text.ends_with('\n') {
                shown = shown.and(Tone::Dim, " (no final newline)");
            }
            lines.push(shown);
            if let Some(RewordedLine { words, .. }) = as_new.get(&index) {
                self.sentences.insert(words.new.clone());
                lines.extend(spelled_out(words).filter(|_| told.insert(&words.replacements)));
            }
            if line.sign != Sign::Removed {
                lines.extend(self.notes_at(&patch.path, number));
            }
        }
        lines
    }

    /// A hunk that makes a replacement which has been shown. Each new sentence gets one line.
    fn likewise(&mut self, patch: &FilePatch, hunk: &Hunk, reworded: &[RewordedLine]) -> Vec<Line> {
        let numbers = hunks::numbers_of(hunk);
        let mut lines = Vec::new();
        for RewordedLine { new, words, .. } in reworded {
            let place = format!("{}:{}", patch.path, numbers[*new]);
            let start = Line::of(Tone::Place, format!("      likewise in {place}: "));
            lines.push(match self.sentences.insert(words.new.clone()) {
                true => marked(start, &words.new, Tone::Added, Tone::AddedWord),
                false => same_in(&place),
            });
        }
        lines
    }
}

impl Shown<'_> {
    /// Adds the lines for another hunk with the same change, and each of its neighbours that differs.
    fn repeat(&mut self, other: &Hunk, lines: Vec<Line>) {
        self.lines.extend(lines);
        let pairs = hunks::neighbours_of(other).into_iter().zip(self.neighbours);
        for (word, (own, seen)) in ["after", "before"].into_iter().zip(pairs) {
            if let Some(text) = own.filter(|_| own != seen) {
                let start = Line::of(Tone::Dim, format!("        {word}: "));
                self.lines.push(start.and(Tone::Plain, text));
            }
        }
    }
}

fn likeness_of_lines<'a>(patch: &'a FilePatch, hunk: &'a Hunk) -> Likeness<'a> {
    let name = patch.path.file_name();
    let kind = name.rsplit_once('.').map_or(name, |(_, ending)| ending);
    let lines = hunks::span_of(hunk).iter();
    let lines = lines.map(|line| (line.sign.symbol(), line.text.as_str()));
    Likeness::Lines(kind, describe(patch.action), lines.collect())
}

fn same_in(place: &str) -> Line {
    Line::of(Tone::Place, format!("      the same in {place}"))
}

fn marked(start: Line, pieces: &Pieces, kept: Tone, changed: Tone) -> Line {
    pieces.iter().fold(start, |line, (is_changed, text)| {
        line.and(if *is_changed { changed } else { kept }, text)
    })
}

/// The changed words on a line of their own, for a reader who has no colours.
fn spelled_out(words: &Reworded) -> Option<Line> {
    if !(1..=MOST_REPLACEMENTS).contains(&words.replacements.len()) {
        return None;
    }
    let pairs = words.replacements.iter();
    let pairs =
        pairs.map(|(old, new)| format!("\"{}\" → \"{}\"", excerpt(old, 40), excerpt(new, 40)));
    let text = format!("      ~ {}", Vec::from_iter(pairs).join(", "));
    Some(Line::of(Tone::Dim, text))
}

fn describe(action: Action) -> String {
    match action {
        Action::Create(mode) => format!(" (new {})", noun(mode)),
        Action::Delete(..) => " (deleted)".to_owned(),
        Action::Modify(Some((old, new))) => format!(" ({} becomes {})", noun(old), noun(new)),
        Action::Modify(None) => String::new(),
    }
}

fn describe_opaque(file: &File) -> String {
    match (&file.bytes, file.mode) {
        (None, _) => format!(" (not here; its hash is {})", file.digest),
        (Some(id), Mode::Submodule) => format!(" (a submodule at {})", String::from_utf8_lossy(id)),
        (Some(bytes), _) if file.is_too_long() => {
            format!(" ({} of text, not shown)", count(bytes.len(), "byte"))
        }
        (Some(bytes), _) => format!(" (binary, {}, not shown)", count(bytes.len(), "byte")),
    }
}

fn noun(mode: Mode) -> &'static str {
    match mode {
        Mode::Plain => "file",
        Mode::Executable => "executable",
        Mode::Link => "link",
        Mode::Submodule => "submodule",
    }
}

fn note(lead: &str, text: &str, hit: &ScanHit) -> Line {
    let (tone, label) = match hit {
        _ if hit.blocks() => (Tone::Bad, "error"),
        _ if hit.finding.rule.is_new_power() => (Tone::Warning, "new power"),
        _ if hit.accepted => (Tone::Warning, "accepted"),
        _ => (Tone::Warning, "warning"),
    };
    Line::of(tone, format!("{lead}{label}: {text}"))
}

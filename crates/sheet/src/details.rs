//! The diff of a review. A change that repeats is shown once, with its other places below it.
//!
//! Where the same word changes in other sentences, each new sentence is still shown, on one line.
//! Two changes are the same only if all that lies between their lines is too, and a line next to a
//! change is shown wherever it differs. A harmless first instance must not stand for a harmful
//! later one.

use std::collections::{BTreeMap, HashMap, HashSet};

use base::text::{count, excerpt};
use checkout::ScanHit;
use format::diff::{self, Action, FilePatch, Hunk, Sign};
use format::{File, Mode};

use crate::neighbours::{Neighbours, span_of};
use crate::words::{self, Pieces, Reworded};
use crate::{Changes, Line, Section, Sheet, Tone};

/// With more replacements in a line, a list of them is no easier to read than the line.
const MOST_REPLACEMENTS: usize = 2;

/// The findings not yet shown, by path and line.
type Pending<'a> = BTreeMap<&'a str, BTreeMap<usize, Vec<&'a ScanHit>>>;

/// What makes two hunks the same change.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    /// The kind of file, what happens to it, and the lines from the first change to the last.
    Lines(&'a str, String, Vec<(char, &'a str)>),
    /// One word that takes the place of another, and nothing else.
    Words(String, String),
}

/// The hunks that are shown, each with what repeats it.
#[derive(Default)]
struct Layout<'a> {
    hunks: Vec<Vec<Line>>,
    /// Each file's heading, and the numbers of its hunks.
    files: Vec<(Line, Vec<usize>)>,
    first: HashMap<Likeness<'a>, usize>,
    /// The reworded lines that have been shown, as they are now.
    sentences: HashSet<Pieces>,
    /// What stands around the change in each hunk that is shown.
    neighbours: HashMap<usize, Neighbours<'a>>,
    pending: Pending<'a>,
}

impl Sheet {
    pub(crate) fn add_details(&mut self, changes: &Changes) {
        let mut layout = Layout::default();
        for hit in changes.hits() {
            let of_file = layout.pending.entry(&hit.path).or_default();
            of_file.entry(hit.finding.line).or_default().push(hit);
        }
        let mut label = None;
        for unit in &changes.units {
            // A change under one label must not be folded into one under another.
            if unit.label != label {
                label.clone_from(&unit.label);
                layout.first.clear();
            }
            let label = label
                .as_ref()
                .map_or(String::new(), |label| format!(" [{label}]"));
            unit.patches
                .iter()
                .for_each(|patch| layout.add(patch, &label));
            for (path, file) in &unit.opaque {
                layout.add_opaque(path, file);
            }
        }
        for (heading, hunks) in layout.files {
            let lines = hunks
                .into_iter()
                .flat_map(|it| std::mem::take(&mut layout.hunks[it]));
            let lines = lines.collect();
            self.sections.push(Section { heading, lines });
        }
        let rest = layout.pending.into_values().flat_map(BTreeMap::into_values);
        let lines: Vec<_> = rest
            .flatten()
            .map(|hit| note("  ", hit.describe(), hit))
            .collect();
        if !lines.is_empty() {
            let heading = Line::of(Tone::Bold, "Other findings");
            self.sections.push(Section { heading, lines });
        }
    }
}

impl<'a> Layout<'a> {
    fn add(&mut self, patch: &'a FilePatch, label: &str) {
        let action = describe(patch.action);
        let kind = patch
            .path
            .file_name()
            .rsplit('.')
            .next()
            .unwrap_or_default();
        let mut shown = Vec::new();
        for hunk in &patch.hunks {
            let reworded = reworded_lines(hunk);
            let changed = span_of(hunk)
                .iter()
                .map(|line| (line.sign.symbol(), line.text.as_str()));
            let same_lines = Likeness::Lines(kind, action.clone(), changed.collect());
            let same_words = match patch.action {
                Action::Modify(None) => only_replacement(hunk, &reworded),
                _ => None,
            };
            if let Some(first) = self.first.get(&same_lines) {
                let unchanged = hunk.lines.iter().take_while(|it| it.sign == Sign::Context);
                let line = hunk.new_start + unchanged.count() + 1;
                let around = Neighbours::of(hunk).unlike(self.neighbours.get(first));
                self.hunks[*first].push(same_in(&format!("{}:{line}", patch.path)));
                self.hunks[*first].extend(around);
                continue;
            }
            let number = match same_words.as_ref().and_then(|it| self.first.get(it)) {
                Some(first) => {
                    let lines = likewise(patch, hunk, &reworded, &mut self.sentences);
                    self.hunks[*first].extend(lines);
                    let around = Neighbours::of(hunk).unlike(self.neighbours.get(first));
                    self.hunks[*first].extend(around);
                    *first
                }
                None => {
                    let lines = self.lines_of(patch, hunk, &reworded);
                    self.sentences
                        .extend(reworded.iter().map(|it| it.words.new.clone()));
                    shown.push(self.hunks.len());
                    self.neighbours
                        .insert(self.hunks.len(), Neighbours::of(hunk));
                    self.hunks.push(lines);
                    self.hunks.len() - 1
                }
            };
            self.first.insert(same_lines, number);
            if let Some(same_words) = same_words {
                self.first.insert(same_words, number);
            }
        }
        if patch.hunks.is_empty() || !shown.is_empty() {
            self.add_file(&patch.path, action + label, shown);
        }
    }

    fn add_opaque(&mut self, path: &str, file: &File) {
        let what = match (&file.bytes, file.mode) {
            (None, _) => format!(" (not here; its hash is {})", file.digest),
            (_, Mode::Submodule) => {
                format!(" (a submodule at {})", file.text().unwrap_or_default())
            }
            (Some(bytes), _) => format!(" (binary, {}, not shown)", count(bytes.len(), "byte")),
        };
        self.add_file(path, what, Vec::new());
    }

    fn add_file(&mut self, path: &str, what: String, mut hunks: Vec<usize>) {
        hunks.insert(0, self.hunks.len());
        let notes = self.notes_at(path, 0);
        self.hunks.push(notes);
        let heading = Line::of(Tone::Bold, path).and(Tone::Warning, what);
        self.files.push((heading, hunks));
    }

    fn notes_at(&mut self, path: &str, line: usize) -> Vec<Line> {
        let hits = self.pending.get_mut(path).and_then(|it| it.remove(&line));
        let below = |hit: &ScanHit| {
            let text = format!("{} [{}]", hit.finding.message, hit.finding.rule.id());
            note("      ^ ", text, hit)
        };
        hits.into_iter().flatten().map(below).collect()
    }

    fn lines_of(&mut self, patch: &FilePatch, hunk: &Hunk, reworded: &[RewordedLine]) -> Vec<Line> {
        let as_old: HashMap<_, _> = reworded.iter().map(|it| (it.old, &it.words)).collect();
        let as_new: HashMap<_, _> = reworded.iter().map(|it| (it.new, &it.words)).collect();
        let mut lines = vec![Line::of(Tone::Place, hunk.heading())];
        let mut told = HashSet::new();
        for (index, (number, line)) in numbered(hunk).enumerate() {
            let (tone, margin) = match line.sign {
                Sign::Added => (Tone::Added, format!("{number:>5} ")),
                Sign::Context => (Tone::Plain, format!("{number:>5} ")),
                Sign::Removed => (Tone::Removed, " ".repeat(6)),
            };
            let start = Line::of(Tone::Margin, margin).and(tone, line.sign.symbol());
            let mut shown = match (as_old.get(&index), as_new.get(&index)) {
                (Some(words), _) => marked(start, &words.old, tone, Tone::RemovedWord),
                (_, Some(words)) => marked(start, &words.new, tone, Tone::AddedWord),
                _ => start.and(tone, text_of(line)),
            };
            if !line.text.ends_with('\n') {
                shown = shown.and(Tone::Dim, " (no final newline)");
            }
            lines.push(shown);
            if let Some(words) = as_new.get(&index)
                && told.insert(&words.replacements)
            {
                lines.extend(spelled_out(words));
            }
            if line.sign != Sign::Removed {
                lines.extend(self.notes_at(&patch.path, number));
            }
        }
        lines
    }
}

/// A removed line and the added one that takes its place, by their positions in a hunk.
struct RewordedLine {
    old: usize,
    new: usize,
    words: Reworded,
}

/// Pairs each run of removed lines with the run of added lines that follows it.
fn reworded_lines(hunk: &Hunk) -> Vec<RewordedLine> {
    let mut pairs = Vec::new();
    let mut removed = 0..0;
    let mut start = 0;
    for run in hunk.lines.chunk_by(|a, b| a.sign == b.sign) {
        let here = start..start + run.len();
        start = here.end;
        match run.first().map(|line| line.sign) {
            Some(Sign::Removed) => removed = here,
            Some(Sign::Added) => pairs.extend(std::mem::take(&mut removed).zip(here)),
            _ => removed = 0..0,
        }
    }
    let compare = |(old, new): (usize, usize)| {
        let words = words::compare(text_of(&hunk.lines[old]), text_of(&hunk.lines[new]))?;
        Some(RewordedLine { old, new, words })
    };
    pairs.into_iter().filter_map(compare).collect()
}

fn only_replacement<'a>(hunk: &Hunk, reworded: &[RewordedLine]) -> Option<Likeness<'a>> {
    let mut replacements = reworded.iter().flat_map(|it| &it.words.replacements);
    let (old, new) = replacements.next()?;
    let is_all = span_of(hunk).len() == 2 * reworded.len()
        && replacements.all(|it| (&it.0, &it.1) == (old, new));
    is_all.then(|| Likeness::Words(old.clone(), new.clone()))
}

fn likewise(
    patch: &FilePatch,
    hunk: &Hunk,
    reworded: &[RewordedLine],
    shown: &mut HashSet<Pieces>,
) -> Vec<Line> {
    let numbers: Vec<_> = numbered(hunk).map(|(number, _)| number).collect();
    let line = |it: &RewordedLine| {
        let place = format!("{}:{}", patch.path, numbers[it.new]);
        if !shown.insert(it.words.new.clone()) {
            return same_in(&place);
        }
        let start = Line::of(Tone::Place, format!("      likewise in {place}: "));
        marked(start, &it.words.new, Tone::Added, Tone::AddedWord)
    };
    reworded.iter().map(line).collect()
}

fn same_in(place: &str) -> Line {
    Line::of(Tone::Place, format!("      the same in {place}"))
}

/// Each line with its number in the new file. A removed line has that of the line before it.
fn numbered(hunk: &Hunk) -> impl Iterator<Item = (usize, &diff::Line)> {
    hunk.lines.iter().scan(hunk.new_start, |number, line| {
        *number += usize::from(line.sign != Sign::Removed);
        Some((*number, line))
    })
}

fn text_of(line: &diff::Line) -> &str {
    line.text.strip_suffix('\n').unwrap_or(&line.text)
}

fn marked(start: Line, pieces: &Pieces, kept: Tone, changed: Tone) -> Line {
    pieces.iter().fold(start, |line, (is_changed, text)| {
        line.and(if *is_changed { changed } else { kept }, text)
    })
}

/// The changed words on a line of their own, for a reader who has no colours.
fn spelled_out(words: &Reworded) -> Option<Line> {
    let pair = |(old, new): &(String, String)| {
        format!("\"{}\" → \"{}\"", excerpt(old, 40), excerpt(new, 40))
    };
    let pairs: Vec<_> = words.replacements.iter().map(pair).collect();
    let text = format!("      ~ {}", pairs.join(", "));
    (1..=MOST_REPLACEMENTS)
        .contains(&pairs.len())
        .then(|| Line::of(Tone::Dim, text))
}

fn describe(action: Action) -> String {
    let kind = |mode| match mode {
        Mode::Plain => "file",
        Mode::Executable => "executable",
        Mode::Link => "link",
        Mode::Submodule => "submodule",
    };
    match action {
        Action::Create(mode) => format!(" (new {})", kind(mode)),
        Action::Delete(..) => " (deleted)".to_owned(),
        Action::Modify(Some((old, new))) => format!(" ({} becomes {})", kind(old), kind(new)),
        Action::Modify(None) => String::new(),
    }
}

fn note(lead: &str, text: String, hit: &ScanHit) -> Line {
    let (tone, label) = match hit {
        _ if hit.blocks() => (Tone::Bad, "error"),
        _ if hit.finding.rule.is_new_power() => (Tone::Warning, "new power"),
        _ if hit.accepted => (Tone::Warning, "accepted"),
        _ => (Tone::Warning, "warning"),
    };
    Line::of(tone, format!("{lead}{label}: {text}"))
}

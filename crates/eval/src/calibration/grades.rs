//! The file of grades: one JSON line for each answer that a person and the judge both graded.

use std::collections::BTreeMap;
use std::path::Path;

use base::error::{Mistake, Result};
use base::limits;
use base::text::compact_json;
use model::Lax;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use system::disk;

use super::kappa::GRADES;
use crate::judge::JudgedAnswer;

/// What a file of grades holds.
#[derive(Default)]
pub struct Grades {
    pub(super) pairs: Vec<Pair>,
    /// The lines that were left out, and why.
    pub skipped: Vec<(usize, Flaw)>,
}

/// The two grades of one answer. `None` is a refusal.
#[derive(Clone, Serialize)]
pub struct Pair {
    pub id: String,
    pub line: usize,
    pub human: Option<usize>,
    pub judge: Option<usize>,
    #[serde(skip)]
    pub(super) refused_human: bool,
    #[serde(skip)]
    pub(super) refused_judge: bool,
}

/// Why a line is left out.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("it is not a JSON object with an id")]
    NoId,
    #[error("human and judge_fwd must be whole numbers from 0 to 10")]
    NoGrades,
}

#[derive(Default, Deserialize)]
struct Row {
    id: Value,
    human: Lax<Option<f64>>,
    judge_fwd: Lax<Option<f64>>,
    refused_human: Lax<bool>,
    refused_judge: Lax<bool>,
}

#[derive(Serialize)]
struct NewRow<'a> {
    id: &'a str,
    human: Option<u8>,
    judge_fwd: u8,
    judge_rev: u8,
    refused_human: bool,
    refused_judge: bool,
    judge_model: &'a str,
}

impl Grades {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::parse(&text_of(path)?))
    }

    /// The last row with an id wins, so a correction is a new row.
    pub(crate) fn parse(text: &str) -> Self {
        let mut grades = Self::default();
        let mut rows = BTreeMap::new();
        for (text, line) in text.lines().map(str::trim).zip(1..) {
            match serde_json::from_str::<Value>(text) {
                _ if text.is_empty() || text.starts_with('#') => {}
                Ok(row) if !row["id"].is_null() => {
                    rows.insert(row["id"].to_string(), (line, Lax::<Row>::of(&row)));
                }
                _ => grades.skipped.push((line, Flaw::NoId)),
            }
        }
        for (line, row) in rows.into_values() {
            match Pair::of(line, &row) {
                Some(pair) => grades.pairs.push(pair),
                None => grades.skipped.push((line, Flaw::NoGrades)),
            }
        }
        grades
    }

    pub fn has(&self, id: &str) -> bool {
        self.pairs.iter().any(|pair| pair.id == id)
    }
}

impl Pair {
    /// `None` if it lacks a grade that nobody refused.
    fn of(line: usize, row: &Row) -> Option<Self> {
        let pair = Self {
            id: row
                .id
                .as_str()
                .map_or_else(|| row.id.to_string(), str::to_owned),
            line,
            human: whole_grade(*row.human).filter(|_| !*row.refused_human),
            judge: whole_grade(*row.judge_fwd).filter(|_| !*row.refused_judge),
            refused_human: *row.refused_human,
            refused_judge: *row.refused_judge,
        };
        (pair.grades().is_some() || pair.refused_human || pair.refused_judge).then_some(pair)
    }

    pub(super) fn grades(&self) -> Option<(usize, usize)> {
        self.human.zip(self.judge)
    }

    /// How far apart they are. A refusal is further from a grade than any other grade is.
    pub(super) fn gap(&self) -> usize {
        self.grades()
            .map_or(GRADES, |(human, judge)| human.abs_diff(judge))
    }
}

fn whole_grade(number: Option<f64>) -> Option<usize> {
    (0..GRADES).find(|grade| number == Some(*grade as f64))
}

/// Adds a person's grade of an answer to the file. `None` is a refusal.
pub fn add_grade(path: &Path, answer: &JudgedAnswer, human: Option<u8>) -> Result<()> {
    let row = compact_json(&NewRow {
        id: &answer.id,
        human,
        judge_fwd: answer.judge_fwd.round() as u8,
        judge_rev: answer.judge_rev.round() as u8,
        refused_human: human.is_none(),
        refused_judge: answer.refused_judge,
        judge_model: &answer.judge,
    });
    let is_mid_line = text_of(path)?.ends_with(|last| last != '\n');
    let start = if is_mid_line { "\n" } else { "" };
    disk::append_line(path, &format!("{start}{row}"))
}

/// A file that is not there yet has no grades.
fn text_of(path: &Path) -> Result<String> {
    if !path.exists() {
        return Ok(String::new());
    }
    disk::read_text(path, limits::FILE_BYTES).map_err(|error| error.with_kind(Mistake::Malformed))
}

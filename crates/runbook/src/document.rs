//! A runbook as it is written. Its lists look like YAML and are not: real ones nest, branch and hold colons.

use base::error::Result;
use base::{frontmatter, text};
use serde::Serialize;

use super::bullet::{Bullet, Draft};
use super::comparison::Names;
use super::parameters::{self, Parameters};
use super::placeholder::Values;
use super::restraint;

/// A runbook that has been read and checked.
#[derive(Default)]
pub struct Runbook {
    pub name: String,
    pub classification: String,
    pub prerequisites: Vec<String>,
    pub symptoms: Vec<String>,
    pub parameters: Parameters,
    pub steps: Vec<Step>,
}

impl Runbook {
    /// The names that bullets keep results under.
    pub fn results(&self) -> Names {
        let bullets = self.steps.iter().flat_map(Step::bullets);
        let commands = bullets.filter_map(Bullet::any_command);
        commands
            .filter_map(|it| it.expectation.keep.clone())
            .collect()
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub number: usize,
    pub title: String,
    pub says_risky: bool,
    /// The lines that are in none of its lists, such as a warning. They are shown.
    pub remarks: Vec<String>,
    pub preconditions: Vec<Bullet>,
    pub execute: Vec<Bullet>,
    pub postconditions: Vec<Bullet>,
    pub rollback: Vec<Bullet>,
}

impl Step {
    /// Each list with its title, in the order in which they are reached.
    pub fn lists(&self) -> [(&'static str, &[Bullet]); 4] {
        [
            ("Precondition", &self.preconditions),
            ("Execute", &self.execute),
            ("Postcondition", &self.postconditions),
            ("Rollback", &self.rollback),
        ]
    }

    pub fn bullets(&self) -> impl Iterator<Item = &Bullet> {
        self.lists().into_iter().flat_map(|(_, list)| list)
    }

    /// With the values that are known so far.
    pub fn filled(&self, values: &Values) -> Result<Self> {
        let fill = |list: &[Bullet]| {
            list.iter()
                .map(|it| it.filled(values))
                .collect::<Result<_>>()
        };
        Ok(Self {
            number: self.number,
            title: self.title.clone(),
            says_risky: self.says_risky,
            remarks: self.remarks.clone(),
            preconditions: fill(&self.preconditions)?,
            execute: fill(&self.execute)?,
            postconditions: fill(&self.postconditions)?,
            rollback: fill(&self.rollback)?,
        })
    }

    /// Why the step needs an approval before it is executed. A risky precondition has a checkpoint of its own.
    pub fn risks(&self) -> Vec<String> {
        let declared = self
            .says_risky
            .then(|| "the runbook marks it risky".to_owned());
        declared
            .into_iter()
            .chain(
                self.execute
                    .iter()
                    .chain(&self.postconditions)
                    .filter_map(Bullet::risk),
            )
            .collect()
    }
}

/// A fault in a runbook's text.
#[derive(Debug, Serialize)]
pub struct Problem {
    pub line: usize,
    /// Only an error stops a run.
    pub severity: scan::Severity,
    pub message: String,
    pub help: String,
}

#[derive(Default)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn error(&mut self, line: usize, message: impl Into<String>, help: impl Into<String>) {
        self.0.push(Problem {
            line,
            severity: scan::Severity::Error,
            message: message.into(),
            help: help.into(),
        });
    }

    pub fn warning(&mut self, line: usize, message: impl Into<String>, help: impl Into<String>) {
        let severity = scan::Severity::Warning;
        self.0.push(Problem {
            line,
            severity,
            message: message.into(),
            help: help.into(),
        });
    }

    pub fn errors(&self) -> usize {
        self.0
            .iter()
            .filter(|problem| problem.severity == scan::Severity::Error)
            .count()
    }
}

/// Reads as much as can be read, and says all that is wrong.
pub fn parse(source: &str) -> (Runbook, Problems) {
    let mut runbook = Runbook::default();
    let mut problems = Problems::default();
    let (header, body) = frontmatter::split(source).unwrap_or(("", source));
    let body_line = text::line_at(source.as_bytes(), source.len() - body.len());
    if body.len() == source.len() {
        problems.error(
            1,
            "there is no frontmatter",
            "start with `---`, `name: …`, `classification: standard`, `---`",
        );
    } else {
        let opening = text::line_at(source.as_bytes(), source.len() - source.trim_start().len());
        let [declarations, others] = parameters::partition((opening + 1..).zip(header.lines()));
        runbook.parameters = parameters::declared(&declarations, &mut problems);
        read_header(
            &mut runbook,
            &super::outline::fields(others.into_iter()),
            &mut problems,
        );
    }
    let sections = super::outline::steps((body_line..).zip(body.lines()), &mut problems);
    let mut previous = 0;
    let mut names: Names = runbook.parameters.keys().cloned().collect();
    for section in sections {
        let number = section.number.unwrap_or(previous + 1);
        if number != previous + 1 {
            let message = format!("this is step {number}, where step {} is due", previous + 1);
            problems.error(section.line, message, "number the steps 1, 2, 3 and so on");
        }
        previous = number;
        let step = Step {
            number,
            title: section.title,
            ..Step::default()
        };
        let mut step = read_step(
            step,
            section.line,
            section.fields,
            &mut names,
            &mut problems,
        );
        restraint::apply(&mut step, runbook.steps.last(), &mut problems);
        runbook.steps.push(step);
    }
    parameters::find_in(&runbook.steps, &mut runbook.parameters);
    if runbook.steps.is_empty() {
        problems.error(
            body_line,
            "there are no steps",
            "start each with a heading like `## Step 1: Check the disk`",
        );
    }
    problems.0.sort_by_key(|problem| problem.line);
    (runbook, problems)
}

/// A `key:` line, with its value or its bullets.
pub struct Field {
    pub line: usize,
    /// In lower case, with nothing but its letters.
    pub key: String,
    pub value: String,
    /// The whole line.
    pub text: String,
    pub bullets: Vec<Draft>,
}

impl Field {
    /// A value that is one word, without quotes or a comment.
    fn word(&self) -> String {
        self.value
            .split(" #")
            .next()
            .unwrap_or_default()
            .trim()
            .trim_matches(['"', '\'', '`'])
            .to_owned()
    }

    fn list(&self) -> Vec<String> {
        let inline = || frontmatter::yaml(&self.value).unwrap_or_else(|_| vec![self.value.clone()]);
        let mut items = if self.value.is_empty() || self.value.starts_with('#') {
            Vec::new()
        } else {
            inline()
        };
        items.extend(
            self.bullets
                .iter()
                .map(|bullet| bullet.text.trim_matches('"').to_owned()),
        );
        items
    }
}

fn read_header(runbook: &mut Runbook, fields: &[Field], problems: &mut Problems) {
    let field = |key: &str| fields.iter().find(|field| field.key == key);
    let line = |key: &str| field(key).map_or(1, |field| field.line);
    runbook.name = field("name").map(Field::word).unwrap_or_default();
    runbook.classification = field("classification")
        .map(Field::word)
        .unwrap_or_default()
        .to_lowercase();
    runbook.prerequisites = field("prerequisites").map(Field::list).unwrap_or_default();
    runbook.symptoms = field("applicablesymptoms")
        .map(Field::list)
        .unwrap_or_default();
    if runbook.name.is_empty() || bober::stem(&runbook.name) != runbook.name {
        let help = "give it one of letters, digits and hyphens, like `name: disk-full`";
        problems.error(line("name"), "the runbook has no usable name", help);
    }
    if !matches!(runbook.classification.as_str(), "standard" | "emergency") {
        let help = "write `classification: standard` or `classification: emergency`";
        problems.error(
            line("classification"),
            "the classification is missing or unknown",
            help,
        );
    }
}

/// Each key of a step, as it is matched and as it is written.
pub const KEYS: [(&str, &str); 5] = [
    ("blastradius", "blastRadius"),
    ("preconditioncheck", "precondition-check"),
    ("execute", "execute"),
    ("postconditioncheck", "postcondition-check"),
    ("rollback", "rollback"),
];

fn read_step(
    mut step: Step,
    line: usize,
    mut fields: Vec<Field>,
    names: &mut Names,
    problems: &mut Problems,
) -> Step {
    let number = step.number;
    for (key, name) in KEYS {
        let mut found = fields.extract_if(.., |field| field.key == key);
        let first = found.next();
        for again in found {
            problems.error(
                again.line,
                format!("step {number} has {name} twice"),
                "merge the two",
            );
        }
        let Some(mut field) = first else {
            if key != "rollback" {
                let help = if key == "blastradius" {
                    ": safe` or `risky`"
                } else {
                    ":` with at least one bullet"
                };
                problems.error(
                    line,
                    format!("step {number} has no {name}"),
                    format!("add `{name}{help}"),
                );
            }
            continue;
        };
        let word = field.word().to_lowercase();
        let list = match key {
            "preconditioncheck" => &mut step.preconditions,
            "execute" => &mut step.execute,
            "postconditioncheck" => &mut step.postconditions,
            "rollback" => &mut step.rollback,
            _ => {
                step.says_risky = word == "risky";
                if !matches!(word.as_str(), "safe" | "risky") {
                    problems.error(
                        field.line,
                        format!("\"{word}\" is no blastRadius"),
                        "write `safe` or `risky`",
                    );
                }
                if let Some(stray) = field.bullets.first() {
                    super::outline::stray(stray.line, problems);
                }
                continue;
            }
        };
        if !matches!(word.as_str(), "" | "none" | "n/a" | "[]") && !word.starts_with('#') {
            field.bullets.insert(
                0,
                Draft {
                    line: field.line,
                    text: field.value,
                    details: Vec::new(),
                },
            );
        }
        for draft in field.bullets {
            let bullets = Bullet::read(draft, names, problems);
            let commands = bullets.iter().filter_map(Bullet::any_command);
            names.extend(commands.filter_map(|it| it.expectation.keep.clone()));
            list.extend(bullets);
        }
        if list.is_empty() && key != "rollback" {
            problems.error(
                field.line,
                format!("the {name} of step {number} is empty"),
                "add a bullet: `  - …`",
            );
        }
    }
    for field in fields {
        let meant = text::nearest(&field.key, KEYS.map(|(key, _)| key));
        match KEYS.iter().find(|(key, _)| Some(*key) == meant) {
            Some((_, name)) => problems.error(
                field.line,
                "this key is unknown",
                format!("write `{name}:`"),
            ),
            None => field
                .bullets
                .first()
                .iter()
                .for_each(|stray| super::outline::stray(stray.line, problems)),
        }
        step.remarks.extend(
            field
                .text
                .contains(char::is_alphanumeric)
                .then_some(field.text),
        );
    }
    step
}

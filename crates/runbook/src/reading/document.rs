//! A whole runbook: its frontmatter and its steps, read as far as they can be.

use base::{frontmatter, text};

use super::bullet::Bullet;
use super::outline::{self, Field, KEYS, Section, letters};
use super::parameters::{self, Parameters};
use super::problems::Problems;
use super::step::Step;
use super::{restraint, wording};
use crate::conditions::placeholder::Names;

/// A written procedure. It may be run only if reading it gave no error.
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
    pub fn bullets(&self) -> impl Iterator<Item = &Bullet> {
        self.steps.iter().flat_map(Step::bullets)
    }
}

/// Reads as much as can be read, and says all that is wrong.
pub fn parse(source: &str) -> (Runbook, Problems) {
    let mut problems = Problems::default();
    let (mut runbook, body) = match frontmatter::split(source) {
        Some((header, body)) => {
            let first_line = line_of(source.trim_start(), source) + 1;
            (read_header(header, first_line, &mut problems), body)
        }
        None => {
            let help = "start with `---`, `name: …`, `classification: standard`, `---`";
            problems.error(1, "there is no frontmatter", help);
            (Runbook::default(), source)
        }
    };
    let body_line = line_of(body, source);
    let mut names: Names = runbook.parameters.keys().cloned().collect();
    for section in outline::steps((body_line..).zip(body.lines()), &mut problems) {
        let step = read_step(&section, runbook.steps.last(), &mut names, &mut problems);
        runbook.steps.push(step);
    }
    if runbook.steps.is_empty() {
        let help = "start each with a heading like `## Step 1: Check the disk`";
        problems.error(body_line, "there are no steps", help);
    }
    parameters::add_used(&runbook.steps, &mut runbook.parameters);
    problems.0.sort_by_key(|problem| problem.line);
    (runbook, problems)
}

/// The line on which the rest of a text begins.
fn line_of(rest: &str, whole: &str) -> usize {
    text::line_at(whole.as_bytes(), whole.len() - rest.len())
}

fn read_header(header: &str, first_line: usize, problems: &mut Problems) -> Runbook {
    let (declarations, others) = parameters::partition((first_line..).zip(header.lines()));
    let parameters = parameters::declared(&declarations, problems);
    let fields = outline::fields(&others);
    let absent = Field::new(1, "");
    let name = find(&fields, "name").unwrap_or(&absent);
    let class = find(&fields, "classification").unwrap_or(&absent);
    if name.word().is_empty() || bober::stem(name.word()) != name.word() {
        let help = "give it one of letters, digits and hyphens, like `name: disk-full`";
        problems.error(name.line, "the runbook has no usable name", help);
    }
    let classification = class.word().to_lowercase();
    if !matches!(classification.as_str(), "standard" | "emergency") {
        let help = "write `classification: standard` or `classification: emergency`";
        problems.error(class.line, "the classification is missing or unknown", help);
    }
    Runbook {
        name: name.word().to_owned(),
        classification,
        prerequisites: find(&fields, "prerequisites").map_or(Vec::new(), items_of),
        symptoms: find(&fields, "applicableSymptoms").map_or(Vec::new(), items_of),
        parameters,
        steps: Vec::new(),
    }
}

fn find<'a>(fields: &'a [Field], key: &str) -> Option<&'a Field> {
    fields.iter().find(|field| field.key == letters(key))
}

/// A list in the frontmatter. A value that is no YAML list is one item.
fn items_of(field: &Field) -> Vec<String> {
    let mut items = Vec::new();
    if !field.value.is_empty() && !field.value.starts_with('#') {
        items = frontmatter::yaml(&field.value).unwrap_or_else(|_| vec![field.value.clone()]);
    }
    let bullets = field.bullets.iter();
    items.extend(bullets.map(|bullet| bullet.text.trim_matches('"').to_owned()));
    items
}

fn read_step(
    section: &Section,
    previous: Option<&Step>,
    names: &mut Names,
    problems: &mut Problems,
) -> Step {
    let due = previous.map_or(1, |step| step.number + 1);
    let number = section.number.unwrap_or(due);
    if number != due {
        let message = format!("this is step {number}, where step {due} is due");
        problems.error(section.line, message, "number the steps 1, 2, 3 and so on");
    }
    let mut fields = StepFields {
        number,
        line: section.line,
        unread: outline::fields(&section.lines),
        names,
        problems,
    };
    let mut step = Step {
        number,
        title: section.title.to_owned(),
        says_risky: fields.says_risky("blastRadius"),
        preconditions: fields.required_list("precondition-check"),
        execute: fields.required_list("execute"),
        postconditions: fields.required_list("postcondition-check"),
        rollback: match fields.take("rollback") {
            Some(field) => fields.bullets(field),
            None => Vec::new(),
        },
        remarks: fields.remarks(),
    };
    restraint::apply(&mut step, previous, problems);
    step
}

/// The fields of one step, which are taken out as they are read.
struct StepFields<'a> {
    number: usize,
    line: usize,
    unread: Vec<Field>,
    /// The parameters, and the results that the bullets so far keep.
    names: &'a mut Names,
    problems: &'a mut Problems,
}

impl StepFields<'_> {
    fn take(&mut self, key: &str) -> Option<Field> {
        let wanted = letters(key);
        let mut found = self.unread.extract_if(.., |field| field.key == wanted);
        let first = found.next();
        for again in found {
            let message = format!("step {} has {key} twice", self.number);
            self.problems.error(again.line, message, "merge the two");
        }
        first
    }

    fn report_missing(&mut self, key: &str, help: String) {
        let message = format!("step {} has no {key}", self.number);
        self.problems.error(self.line, message, help);
    }

    fn says_risky(&mut self, key: &str) -> bool {
        let Some(field) = self.take(key) else {
            self.report_missing(key, format!("add `{key}: safe` or `risky`"));
            return false;
        };
        let word = field.word().to_lowercase();
        if word != "safe" && word != "risky" {
            let (message, help) = (format!("\"{word}\" is no {key}"), "write `safe` or `risky`");
            self.problems.error(field.line, message, help);
        }
        refuse_bullets(&field, self.problems);
        word == "risky"
    }

    fn required_list(&mut self, key: &str) -> Vec<Bullet> {
        let Some(field) = self.take(key) else {
            self.report_missing(key, format!("add `{key}:` with at least one bullet"));
            return Vec::new();
        };
        let line = field.line;
        let list = self.bullets(field);
        if list.is_empty() {
            let message = format!("the {key} of step {} is empty", self.number);
            self.problems.error(line, message, "add a bullet: `  - …`");
        }
        list
    }

    /// A value on the key's own line is the first bullet, unless it says that there is none.
    fn bullets(&mut self, field: Field) -> Vec<Bullet> {
        let word = field.word().to_lowercase();
        let is_none = matches!(word.as_str(), "" | "none" | "n/a" | "[]") || word.starts_with('#');
        let inline = (!is_none).then(|| Bullet::prose(field.line, &field.value));
        let mut list = Vec::new();
        for written in inline.into_iter().chain(field.bullets) {
            let bullets = wording::read(written, self.names, self.problems);
            self.names.extend(bullets.iter().filter_map(Bullet::keeps));
            list.extend(bullets);
        }
        list
    }

    /// The text that is left once the keys are taken.
    fn remarks(self) -> Vec<String> {
        let known = KEYS.map(letters);
        for field in &self.unread {
            let nearest = text::nearest(&field.key, known.iter().map(String::as_str));
            match known.iter().position(|key| nearest == Some(key.as_str())) {
                Some(meant) => {
                    let help = format!("write `{}:`", KEYS[meant]);
                    self.problems.error(field.line, "this key is unknown", help);
                }
                None => refuse_bullets(field, self.problems),
            }
        }
        let mut texts: Vec<_> = self.unread.into_iter().map(|field| field.text).collect();
        texts.retain(|text| text.contains(char::is_alphanumeric));
        texts
    }
}

/// A bullet outside the lists would silently not run.
fn refuse_bullets(field: &Field, problems: &mut Problems) {
    if let Some(stray) = field.bullets.first() {
        let message = "this bullet belongs to none of the step's lists";
        let help = "put it under precondition-check, execute, postcondition-check or rollback, or under a `### Notes` heading";
        problems.error(stray.line, message, help);
    }
}

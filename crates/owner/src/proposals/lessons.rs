//! Lessons: short notes that agents leave. With no model, each of their rules is folded into a
//! skill as one bullet.

mod rules;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits;
use base::text::{count, file_name};
use checkout::screen::screen_added;
use checkout::{Project, ScanHit};
use format::{Content, File, ProposalId};
use scan::{Family, Rule, likely_secrets, reach};
use system::disk;

use super::copies::{main_file, names_in};
use super::drafting::Request;
use super::rejection::Rejection;

const HEADING: &str = "## Accrued lessons";

impl Request {
    /// The name and the rules of each lesson that `given` names. One that fails the scan is rejected.
    pub fn lessons_in(
        &self,
        project: &Project,
        given: &[String],
    ) -> Result<Vec<(String, Vec<String>)>> {
        let (mut lessons, mut hits) = (Vec::new(), Vec::new());
        for file in files(given)? {
            let text = disk::read_text(&file, limits::SMALL_FILE_BYTES)?;
            if text.trim().is_empty() {
                continue;
            }
            let path = file.to_string_lossy();
            hits.extend(scanned(&path, &text, &self.accepted));
            let name = file.file_stem().unwrap_or_default().display().to_string();
            lessons.push((
                name,
                rules::of(&path, &text).map_err(|error| error.in_file(&path))?,
            ));
        }
        if let Some(rejection) = Rejection::of_scan("a lesson", &hits) {
            return Err(rejection.record(project, self.unit.slug()));
        }
        if lessons.is_empty() {
            let error = Error::input(format!("there are no lessons in {}", given.join(" ")));
            return Err(error.help("name .md or .json files"));
        }
        Ok(lessons)
    }

    /// Names, in the proposal, what it was learnt from.
    pub fn with_lessons(self, source_lessons: Vec<String>) -> Self {
        Self {
            source_lessons,
            ..self
        }
    }

    /// What a change lets a skill run or reach that it could not before. No lesson may add any of it.
    pub fn power_gained(before: &Content, after: &Content) -> Option<String> {
        let mut rules = screen_added(before, after)
            .into_iter()
            .map(|hit| hit.finding.rule);
        let found = rules.find(|rule| rule.family() == Family::Power);
        found.map(|rule| rule.id().to_owned()).or_else(|| {
            let (old, new) = (reached_by(before), reached_by(after));
            new.difference(&old).next().cloned()
        })
    }
}

fn reached_by(skill: &Content) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    for text in skill.files.values().filter_map(File::text) {
        all.extend(
            reach::hosts(text)
                .iter()
                .map(|host| format!("the host {host}")),
        );
        all.extend(
            reach::includes(text)
                .iter()
                .map(|path| format!("the file {path}")),
        );
    }
    all
}

/// Adds to the skill each rule of the lessons that it does not state yet.
pub(super) fn folded(project: &Project, given: &[String], mut request: Request) -> Result<Request> {
    let lessons = request.lessons_in(project, given)?;
    let path = main_file(&request.unit, &request.before);
    let skill = request.before.files.get(&path);
    let Some((skill, text)) = skill.zip(skill.and_then(File::text)) else {
        let message = format!("{path} is missing, or is not UTF-8 text");
        return Err(Error::input(message));
    };
    let blocks = rules::blocks_of(text);
    let mut said = BTreeSet::from_iter(blocks.iter().flat_map(|block| sentences(&block.whole)));
    let mut points = Vec::new();
    for (name, mut rules) in lessons {
        rules.retain(|rule| {
            let known = said.len();
            said.extend(sentences(rule));
            said.len() > known
        });
        if !request.accepted.contains(&Rule::Secret) {
            require_no_secret(&name, &rules)?;
        }
        request
            .source_lessons
            .extend((!rules.is_empty()).then_some(name));
        points.extend(rules);
    }
    if points.is_empty() {
        let error = Error::input(format!("{} says all of this already", request.unit));
        return Err(
            error.help("if agents still go wrong, have it reworded: skill-patch learn --help")
        );
    }
    let longer = File::new(skill.mode, appended(text, request.id, &points).into_bytes());
    request.after.files.insert(path, longer);
    if let Some(power) = Request::power_gained(&request.before, &request.after) {
        let error = Error::refused(format!(
            "a lesson may add no power, and these add one: {power}"
        ));
        return Err(
            error.help("take it out of the lesson, or edit a copy of the skill and use --from")
        );
    }
    request.rationale = format!(
        "Folds in {}.",
        count(request.source_lessons.len(), "lesson")
    );
    Ok(request)
}

/// Lessons quote what people typed and programs printed, so they are held to more than the scan.
fn require_no_secret(lesson: &str, rules: &[String]) -> Result<()> {
    let has_secret = |rule: &String| !likely_secrets::find("", rule).is_empty();
    let Some(index) = rules.iter().position(has_secret) else {
        return Ok(());
    };
    let number = index + 1;
    let message = format!("new rule {number} of the lesson {lesson} seems to hold a secret");
    Err(Error::refused(message)
        .help("take it out of the lesson, since a proposal is kept for ever")
        .help("if it is none, add: --accept secret"))
}

/// Each sentence without its letter case, its emphasis and its last mark.
fn sentences(text: &str) -> Vec<String> {
    let plain = text.to_lowercase().replace(['*', '`'], "");
    let words = Vec::from_iter(plain.split_whitespace());
    let sentences = words.split_inclusive(|word| word.ends_with(['.', '!', '?']));
    let joined =
        sentences.map(|words| words.join(" ").trim_end_matches(['.', '!', '?']).to_owned());
    joined.collect()
}

fn files(given: &[String]) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for given in given {
        let path = Path::new(given);
        if path.is_dir() {
            let inside = names_in(path)?.into_iter().map(|name| path.join(name));
            files.extend(inside.filter(|path| is_lesson(path)));
        } else if path.exists() || !given.contains(['*', '?', '[']) {
            files.insert(path.to_owned());
        } else {
            let matches = glob::glob(given)
                .map_err(|error| Error::input(format!("{given} is not a glob: {}", error.msg)))?;
            for found in matches {
                let found = found.map_err(|bad| disk::failed("read", bad.path(), bad.error()))?;
                files.extend(is_lesson(&found).then_some(found));
            }
        }
    }
    Ok(files)
}

fn is_lesson(path: &Path) -> bool {
    let ending = path.extension().map(|ending| ending.to_ascii_lowercase());
    path.is_file() && ending.is_some_and(|ending| ending == "md" || ending == "json")
}

/// All of a lesson is scanned, with its name, although only its rules go into the skill.
fn scanned(path: &str, text: &str, accepted: &[Rule]) -> Vec<ScanHit> {
    let mut findings = scan::text(text);
    findings.extend(scan::name(file_name(path)));
    let hits = findings.into_iter().map(|finding| ScanHit {
        path: path.to_owned(),
        accepted: accepted.contains(&finding.rule),
        finding,
    });
    hits.map(ScanHit::in_signed_text).collect()
}

/// The skill's text with more bullets, in its own line endings. They join its last section of
/// lessons, or start one at its end.
fn appended(skill: &str, id: ProposalId, points: &[String]) -> String {
    let mut added = String::from_iter(points.iter().map(|point| format!("- {point}\n")));
    let place = match skill.rfind(&format!("\n{HEADING}")) {
        Some(start) => {
            let next = skill[start + 1..]
                .find("\n#")
                .map(|length| start + 1 + length);
            let last_word = skill[..next.unwrap_or(skill.len())].trim_end().len();
            let line_end = skill[last_word..].find('\n');
            line_end.map_or(skill.len(), |length| last_word + length + 1)
        }
        None => {
            added.insert_str(0, &format!("\n{HEADING} ({id})\n\n"));
            skill.len()
        }
    };
    let (before, after) = skill.split_at(place);
    if !before.is_empty() && !before.ends_with('\n') {
        added.insert(0, '\n');
    }
    if skill
        .split_once('\n')
        .is_some_and(|(first, _)| first.ends_with('\r'))
    {
        added = added.replace('\n', "\r\n");
    }
    [before, &added, after].concat()
}

//! Lessons: short notes that agents leave, each folded into a skill as one bullet.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::text::{count, file_name};
use base::{frontmatter, limits};
use checkout::{Project, ScanHit};
use format::{File, ProposalId};
use scan::Rule;
use serde::Deserialize;
use system::disk;

use super::copies::{main_file, names_in};
use super::drafting::Request;
use super::rejection::Rejection;

/// Appends the lessons that `given` names to the skill.
pub(super) fn folded(project: &Project, given: &[String], mut request: Request) -> Result<Request> {
    let (mut points, mut hits) = (Vec::new(), Vec::new());
    for file in files(given)? {
        let text = disk::read_text(&file, limits::SMALL_FILE_BYTES)?;
        if text.trim().is_empty() {
            continue;
        }
        let path = file.to_string_lossy();
        hits.extend(scanned(&path, &text, &request.accepted));
        points.push(point(&path, &text).map_err(|error| error.in_file(&path))?);
        let name = file.file_stem().map(|stem| stem.display().to_string());
        request.source_lessons.extend(name);
    }
    if let Some(rejection) = Rejection::of_scan("a lesson", &hits) {
        return Err(rejection.record(project, request.unit.slug()));
    }
    if points.is_empty() {
        let error = Error::input(format!("there are no lessons in {}", given.join(" ")));
        return Err(error.help("name .md or .json files"));
    }
    let path = main_file(&request.unit, &request.before);
    let skill = request.before.files.get(&path);
    let Some((skill, text)) = skill.zip(skill.and_then(File::text)) else {
        let message = format!("{path} is missing, or is not UTF-8 text");
        return Err(Error::input(message));
    };
    let longer = File::new(skill.mode, appended(text, request.id, &points).into_bytes());
    request.after.files.insert(path, longer);
    request.rationale = format!("Folds in {}.", count(points.len(), "lesson"));
    Ok(request)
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

/// All of a lesson is scanned, with its name, although only its point goes into the skill.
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

/// The keys under which a lesson may state its point.
#[derive(Default, Deserialize)]
struct Fields {
    remember_this: Option<String>,
    remember: Option<String>,
    summary: Option<String>,
}

impl Fields {
    fn point(self) -> Option<String> {
        self.remember_this.or(self.remember).or(self.summary)
    }
}

/// What a lesson says, on one line.
fn point(path: &str, text: &str) -> Result<String> {
    let point = if path.to_lowercase().ends_with(".json") {
        let fields: Fields = serde_json::from_str(text)
            .map_err(|error| Error::input(format!("this is not a JSON lesson: {error}")))?;
        fields.point()
    } else {
        let (yaml, body) = frontmatter::split(text).unwrap_or(("", text));
        // Agents often write frontmatter that is no YAML, and then its lines are searched.
        let stated = frontmatter::parse(yaml).map_or(None, Fields::point);
        stated
            .or_else(|| labelled(yaml))
            .or_else(|| labelled(body))
            .or_else(|| first_paragraph(body))
    };
    let words = Vec::from_iter(point.iter().flat_map(|point| point.split_whitespace()));
    if words.is_empty() {
        return Err(Error::input("this lesson says nothing").help(
            "give it a `remember:` line or a paragraph; in JSON, a \"remember_this\" string",
        ));
    }
    Ok(words.join(" "))
}

/// The word of a line that starts `word:`, and the rest.
fn label(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = line.trim_start().split_once(':')?;
    let is_word = word.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    (is_word && !rest.starts_with("//")).then_some((word, rest))
}

fn is_prose(line: &str) -> bool {
    !line.trim().is_empty() && !line.starts_with('#') && !line.starts_with("---")
}

/// A `remember:` or `summary:` line, with the lines that it wraps onto.
fn labelled(text: &str) -> Option<String> {
    ["remember", "summary"].into_iter().find_map(|wanted| {
        let mut lines = text.lines();
        let (_, first) = lines
            .find_map(|line| label(line).filter(|(word, _)| word.eq_ignore_ascii_case(wanted)))?;
        let wrapped = lines.take_while(|line| is_prose(line) && label(line).is_none());
        Some(format!("{first} {}", Vec::from_iter(wrapped).join(" ")))
    })
}

fn first_paragraph(text: &str) -> Option<String> {
    let from_first = text.lines().skip_while(|line| !is_prose(line));
    let lines = Vec::from_iter(from_first.take_while(|line| is_prose(line)));
    (!lines.is_empty()).then(|| lines.join(" ").trim_start_matches("- ").to_owned())
}

/// The skill's text with a section of bullets at its end, in the skill's own line endings.
fn appended(skill: &str, id: ProposalId, points: &[String]) -> String {
    let bullets = String::from_iter(points.iter().map(|point| format!("- {point}\n")));
    let mut section = format!("\n## Accrued lessons ({id})\n\n{bullets}");
    if !skill.is_empty() && !skill.ends_with('\n') {
        section.insert(0, '\n');
    }
    match skill.split_once('\n') {
        Some((first, _)) if first.ends_with('\r') => {
            skill.to_owned() + &section.replace('\n', "\r\n")
        }
        _ => skill.to_owned() + &section,
    }
}

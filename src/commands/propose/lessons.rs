//! `propose --lessons`: finding lessons, scanning them whole, and folding them into the skill.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits;
use checkout::Project;
use checkout::ScanHit;
use format::File;
use owner::lessons_text;
use owner::proposals::{Rejection, Request};
use system::disk;

use super::source;

pub fn fold(project: &Project, given: &[String], request: &mut Request) -> Result<()> {
    let mut points = Vec::new();
    let mut hits = Vec::new();
    for file in files(given)? {
        let path = file.to_string_lossy();
        let text = disk::read_text(&file, limits::SMALL_FILE_BYTES)?;
        if text.trim().is_empty() {
            continue;
        }
        let found = scan::text(&text)
            .into_iter()
            .chain(scan::name(base::text::file_name(&path)));
        let accepted = |finding: &scan::Finding| request.accepted.contains(&finding.rule);
        hits.extend(found.map(|finding| {
            ScanHit {
                path: path.to_string(),
                accepted: accepted(&finding),
                finding,
            }
            .in_signed_text()
        }));
        points.push(lessons_text::point(&path, &text).map_err(|error| error.in_file(&path))?);
        request.source_lessons.push(
            file.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
        );
    }
    if let Some(rejection) = Rejection::of_scan("a lesson", &hits) {
        return Err(rejection.record(project, request.unit.slug()));
    }
    if points.is_empty() {
        return Err(
            Error::input(format!("there are no lessons in {}", given.join(" ")))
                .help("name .md or .json files"),
        );
    }
    let path = source::main_file(request);
    let skill = request
        .before
        .files
        .get(&path)
        .and_then(|file| Some((file.mode, file.text()?)));
    let (mode, text) =
        skill.ok_or_else(|| Error::input(format!("{path} is missing, or is not UTF-8 text")))?;
    request.after.files.insert(
        path,
        File::new(
            mode,
            lessons_text::append(text, request.id, &points).into_bytes(),
        ),
    );
    request.rationale = format!("Folds in {}.", base::text::count(points.len(), "lesson"));
    Ok(())
}

fn files(given: &[String]) -> Result<BTreeSet<PathBuf>> {
    let is_lesson = |path: &PathBuf| {
        path.is_file()
            && path
                .extension()
                .is_some_and(|it| it.eq_ignore_ascii_case("md") || it.eq_ignore_ascii_case("json"))
    };
    let mut files = BTreeSet::new();
    for given in given {
        let path = Path::new(given);
        if path.is_dir() {
            files.extend(
                disk::names_in(path)
                    .iter()
                    .map(|name| path.join(name))
                    .filter(is_lesson),
            );
        } else if path.exists() || !given.contains(['*', '?', '[']) {
            files.insert(path.to_owned());
        } else {
            let matches = glob::glob(given)
                .map_err(|error| Error::input(format!("{given} is not a glob: {}", error.msg)))?;
            files.extend(matches.flatten().filter(is_lesson));
        }
    }
    Ok(files)
}

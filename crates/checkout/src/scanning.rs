//! Scanning any files, folders or standard input, with no repository or policy.

use std::ops::Range;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits::{FILE_BYTES, PRINTED_FINDINGS};
use base::text::{self, visible};
use rayon::prelude::*;
use scan::{Finding, Severity};
use system::disk;
use system::platform::spelled;
use walkdir::WalkDir;

/// Characters of a line that are shown on each side of a finding.
const CONTEXT: usize = 50;

/// One file and what was found in it.
pub struct Scanned {
    pub path: String,
    pub findings: Vec<Finding>,
    /// For as many errors, and as many warnings, as could be printed.
    pub excerpts: Vec<Excerpt>,
}

/// A finding in its line, which is cut short and made visible.
pub struct Excerpt {
    pub finding: Finding,
    pub text: String,
    /// Where the finding is in `text`.
    pub marked: Range<usize>,
}

/// Scans each file at or below some paths, side by side. `-` is standard input.
pub fn scan(paths: &[PathBuf], with_excerpts: bool) -> Vec<Result<Scanned>> {
    let list = || Vec::from_iter(paths.iter().flat_map(|path| files_in(path)));
    let (files, ()) = rayon::join(list, scan::prepare);
    let files = files.into_par_iter();
    files.map(|file| scan_file(&file?, with_excerpts)).collect()
}

/// Hidden and ignored files count, since the client loads them. So does what a link leads to.
fn files_in(path: &Path) -> Vec<Result<PathBuf>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
    let walk = walk
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git");
    let found = walk.filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        Err(error) if leads_nowhere(&error) => None,
        Err(error) => Some(Err(
            Error::input(error.to_string()).help("check its permissions")
        )),
    });
    found.collect()
}

/// A link that dangles, or leads back to a folder above it, holds no text of its own.
fn leads_nowhere(error: &walkdir::Error) -> bool {
    let dangles = error
        .path()
        .is_some_and(|link| link.is_symlink() && !link.exists());
    dangles || error.loop_ancestor().is_some()
}

fn scan_file(file: &Path, with_excerpts: bool) -> Result<Scanned> {
    let bytes = disk::read_argument(file, FILE_BYTES)?;
    let name = spelled(file);
    let (path, read_as) = match file == Path::new("-") {
        true => ("<stdin>", "SKILL.md"),
        false => (&*name, &*name),
    };
    let mut findings = scan::name(text::file_name(path));
    findings.extend(scan::file(read_as, &bytes));
    let mut excerpts = Vec::new();
    if with_excerpts && !findings.is_empty() {
        // A file that is not text has no lines to show.
        let text = str::from_utf8(&bytes).unwrap_or("");
        for severity in [Severity::Error, Severity::Warning] {
            let own = findings
                .iter()
                .filter(|finding| finding.rule.severity() == severity);
            excerpts.extend(
                own.take(PRINTED_FINDINGS)
                    .map(|finding| Excerpt::of(finding, text)),
            );
        }
    }
    Ok(Scanned {
        path: path.to_owned(),
        findings,
        excerpts,
    })
}

impl Excerpt {
    fn of(finding: &Finding, text: &str) -> Self {
        let (before, rest) = text
            .split_at_checked(finding.span.start)
            .unwrap_or(("", ""));
        let (own, after) = rest
            .split_at_checked(finding.span.len())
            .unwrap_or(("", ""));
        // Each unseen character is spelled out at length, so a few will do.
        let most = if rest.starts_with(text::is_unseen) {
            4
        } else {
            CONTEXT
        };
        let own = within_line(own.chars(), most);
        let after = match own.len() < finding.span.len() {
            true => "…".to_owned(),
            false => within_line(after.chars(), CONTEXT),
        };
        let before = within_line(before.chars().rev(), CONTEXT)
            .chars()
            .rev()
            .collect();
        let [before, own, after] = [before, own, after].map(|part| visible(&part).into_owned());
        Self {
            finding: finding.clone(),
            marked: before.len()..before.len() + own.len(),
            text: [before, own, after].concat(),
        }
    }
}

fn within_line(letters: impl Iterator<Item = char>, most: usize) -> String {
    letters
        .take_while(|letter| *letter != '\n')
        .take(most)
        .collect()
}

//! Keeping the formatters that a repository uses away from signed files, whose bytes must stay.

use std::collections::BTreeSet;
use std::path::Path;

use base::error::{Error, Result};
use checkout::Project;
use system::disk;

use crate::blocks::{self, text_to_edit};
use crate::files::{self, text_of};
use crate::report::{Report, Step};
use crate::{lefthook, pre_commit};

/// The formatters that read a file called `.NAMEignore`.
const WITH_IGNORE_FILE: [&str; 2] = ["prettier", "markdownlint"];

/// As in a `.gitignore`.
const ALWAYS_SIGNED: [&str; 3] = [".claude", "CLAUDE.md", "AGENTS.md"];

/// That tool reads no ignore file, but each folder may have settings of its own.
const CLI2_FILE: &str = ".claude/.markdownlint-cli2.jsonc";
const CLI2_SETTINGS: &str = "{ \"ignores\": [\"**\"] }\n";

pub fn exclude_signed_files(project: &Project) -> Result<Report> {
    let root = &project.site.root;
    let patterns = signed_files(project);
    let mentions = mentions_of_tools(root);
    let mut report = Report::default();
    for tool in WITH_IGNORE_FILE
        .iter()
        .filter(|tool| mentions.contains(*tool))
    {
        let name = format!(".{tool}ignore");
        let file = root.join(&name);
        // Both are ways to use git's list, which must not gain these lines.
        if file.is_symlink() || names_another_list(&mentions, tool, &name) {
            let message =
                format!("{tool} takes another tool's ignore file, so it can rewrite signed files");
            let help = format!("give it a {name} of its own, then run: skill-patch init");
            report.warnings.push(Error::input(message).help(help));
        } else if blocks::set(&file, &(patterns.join("\n") + "\n"))? {
            report.to_commit.push(file);
        }
    }
    if mentions.contains("markdownlint-cli2") && !root.join(CLI2_FILE).exists() {
        files::write(&root.join(CLI2_FILE), CLI2_SETTINGS)?;
        report.to_commit.push(root.join(CLI2_FILE));
    }
    let of_framework = pre_commit::FILES.iter().map(|name| root.join(name));
    for file in of_framework.filter(|file| file.exists()) {
        let old = text_to_edit(&file)?;
        match pre_commit::excluding(&file, &old, &patterns) {
            Ok(new) if new == old => {}
            Ok(new) => {
                files::write(&file, &new)?;
                report.to_commit.push(file);
            }
            Err(warning) => report.warnings.push(warning),
        }
    }
    report.steps = report
        .to_commit
        .iter()
        .cloned()
        .map(Step::Exclusion)
        .collect();
    Ok(report)
}

/// All in which a formatter's name would show: the names of the top files, and what could run it.
fn mentions_of_tools(root: &Path) -> String {
    let callers = pre_commit::FILES.iter().chain(&["package.json"]);
    let callers = callers.map(|name| text_of(&root.join(name))).collect();
    [
        disk::names_in(root).join("\n"),
        callers,
        lefthook::settings(root),
    ]
    .concat()
}

/// Finds a call such as `prettier --ignore-path .gitignore`.
fn names_another_list(mentions: &str, tool: &str, own_list: &str) -> bool {
    let mut calls = mentions.lines().filter(|line| line.contains(tool));
    calls.any(|call| call.contains("--ignore-path") && !call.contains(own_list))
}

/// Patterns, as in a `.gitignore`, for all that a signature covers.
fn signed_files(project: &Project) -> Vec<String> {
    let mut more = BTreeSet::from_iter(Vec::from(project.layout().protect.clone()));
    let places = project
        .guarded_places()
        .iter()
        .filter(|place| place.is_plain());
    for place in places.filter(|place| !place.split('/').any(|name| ALWAYS_SIGNED.contains(&name)))
    {
        // The next skill will lie beside this one.
        let is_among_skills = place.parent().file_name() == "skills";
        more.insert(format!(
            "/{}",
            if is_among_skills {
                place.parent()
            } else {
                place
            }
        ));
    }
    more.retain(|pattern| !pattern.contains(char::is_control));
    let more = more
        .into_iter()
        .map(|pattern| match pattern.strip_prefix("./") {
            Some(from_top) => format!("/{from_top}"),
            None => pattern,
        });
    ALWAYS_SIGNED
        .map(str::to_owned)
        .into_iter()
        .chain(more)
        .collect()
}

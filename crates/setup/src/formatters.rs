//! Keeping the formatters that a repository uses away from signed files, whose bytes must stay.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use format::SKILLS_FOLDER;
use gate::Layout;
use system::disk;

use super::blocks::{self, text_of, text_to_edit};
use super::{lefthook, pre_commit};

/// As in a `.gitignore`.
const ALWAYS_SIGNED: [&str; 4] = [
    "**/.claude/skills",
    "/.claude/proposals",
    "/.claude/trust",
    "/.claude/skill-patch*",
];

/// That tool reads no ignore file, but each folder may have settings of its own.
const CLI2_FILE: &str = ".claude/.markdownlint-cli2.jsonc";
const CLI2_SETTINGS: &str = "{ \"ignores\": [\"skills/**\", \"proposals/**\"] }\n";

/// What excluding the signed files did.
#[derive(Default)]
pub struct Excluded {
    pub changed: Vec<PathBuf>,
    pub warnings: Vec<Error>,
}

pub fn exclude_signed_files(root: &Path, layout: &Layout) -> Result<Excluded> {
    let patterns = signed_files(layout);
    let names = disk::names_in(root).join("\n");
    let callers = pre_commit::FILES.iter().chain(&["package.json"]);
    let callers: String = callers.map(|name| text_of(&root.join(name))).collect();
    let mentions = [names, callers, lefthook::settings(root)].concat();

    let mut done = Excluded::default();
    let lines: String = patterns.iter().map(|it| format!("{it}\n")).collect();
    for tool in ["prettier", "markdownlint"] {
        let file = root.join(format!(".{tool}ignore"));
        if !mentions.contains(tool) {
            continue;
        }
        // Both are ways to use git's list, which must not gain these lines.
        let names_another = |line: &str| {
            line.contains(tool)
                && line.contains("--ignore-path")
                && !line.contains(&format!(".{tool}ignore"))
        };
        if file.is_symlink() || mentions.lines().any(names_another) {
            let message =
                format!("{tool} takes another tool's ignore file, so it can rewrite signed files");
            let help = format!("give it a .{tool}ignore of its own, then run: skill-patch init");
            done.warnings.push(Error::input(message).help(help));
        } else if blocks::set(&file, &lines)? {
            done.changed.push(file);
        }
    }
    if mentions.contains("markdownlint-cli2") && !root.join(CLI2_FILE).exists() {
        disk::replace(&root.join(CLI2_FILE), CLI2_SETTINGS.as_bytes(), 0o666)?;
        done.changed.push(root.join(CLI2_FILE));
    }
    let files = pre_commit::FILES.iter().map(|name| root.join(name));
    for file in files.filter(|file| file.exists()) {
        let old = text_to_edit(&file)?;
        match pre_commit::excluding(&file, &old, &patterns) {
            Ok(new) if new == old => {}
            Ok(new) => {
                disk::replace(&file, new.as_bytes(), 0o666)?;
                done.changed.push(file);
            }
            Err(warning) => done.warnings.push(warning),
        }
    }
    Ok(done)
}

fn signed_files(layout: &Layout) -> Vec<String> {
    let mut patterns = Vec::from(ALWAYS_SIGNED.map(str::to_owned));
    let targets = layout.links.targets.values().flatten();
    let targets = targets.filter(|target| target.is_plain());
    let mut more: Vec<_> = targets.map(|it| format!("/{it}")).collect();
    let others = layout
        .skill_folders
        .iter()
        .filter(|it| *it != SKILLS_FOLDER);
    more.extend(others.map(|it| format!("{}/{it}", if it.starts_with('.') { "**" } else { "" })));
    more.extend(Vec::from(layout.protect.clone()));
    more.retain(|pattern| !pattern.contains(char::is_control));
    more.sort();
    more.dedup();
    let spelled = |it: &String| {
        it.strip_prefix("./")
            .map_or(it.clone(), |it| format!("/{it}"))
    };
    patterns.extend(more.iter().map(spelled));
    patterns
}

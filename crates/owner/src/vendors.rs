//! What is known of a vendor's files: where they came from, and what a submodule's commit holds.

use std::collections::BTreeSet;
use std::path::Path;

use base::error::{Error, Result};
use base::text::excerpt;
use base::{limits, text};
use checkout::Project;
use format::{Content, File, Mode, Origin, RepoPath, Unit};
use gate::Snapshot;
use git::{Repo, ask_git};
use serde_json::Value;
use system::disk;

/// Those of `npx skills` and of `skills-lock`. Both list the skills by name, under `skills`.
const LOCK_FILES: [&str; 2] = ["skills-lock.json", "skills.lock"];
const LONGEST: usize = 300;

/// The origin of each unit that has one. A lock file that cannot be read is among the errors.
pub fn origins<'a>(
    project: &Project,
    units: impl IntoIterator<Item = (&'a Unit, &'a Content)>,
) -> (Vec<Origin>, Vec<Error>) {
    let mut locks = Vec::new();
    let mut errors = Vec::new();
    for name in LOCK_FILES {
        match lock_file(project, name) {
            Ok(lock) => locks.push((name, lock)),
            Err(error) => errors.push(error.in_file(name)),
        }
    }
    let mut origins = Vec::new();
    let mut asked = BTreeSet::new();
    for (unit, after) in units {
        if *unit == Unit::Policy || after.is_empty() {
            continue;
        }
        let mut folders = unit.path().prefixes().rev();
        match folders.find(|folder| project.site.root.join(folder).join(".git").exists()) {
            Some(clone) if asked.insert(clone) => origins.extend(of_clone(project, clone)),
            Some(_) => {}
            None => origins.extend(
                locks
                    .iter()
                    .find_map(|(name, lock)| locked(unit, name, lock)),
            ),
        }
    }
    (origins, errors)
}

/// Other programs write these, each in its own shape, so only a few keys are looked up.
fn lock_file(project: &Project, name: &str) -> Result<Value> {
    let path = project.site.root.join(name);
    let Some(bytes) = disk::read_if_there(&path, limits::DOCUMENT_BYTES)? else {
        return Ok(Value::Null);
    };
    serde_json::from_str(text::decode(&bytes)?).map_err(|error| {
        Error::input(format!("this is not JSON: {error}"))
            .help("mend it, so that each skill's source is signed with it")
    })
}

fn of_clone(project: &Project, clone: &RepoPath) -> Option<Origin> {
    let folder = project.site.root.join(clone);
    let url = answer_of_git(&folder, &["config", "--local", "remote.origin.url"]);
    Some(Origin {
        target: clone.to_string(),
        source: without_secrets(url.as_deref().unwrap_or("a repository with no remote")),
        revision: Some(answer_of_git(&folder, &["rev-parse", "--verify", "HEAD"])?),
        stated_by: "git".to_owned(),
    })
}

/// Git fails where a clone has no remote or no commit.
fn answer_of_git(folder: &Path, question: &[&str]) -> Option<String> {
    let answer = ask_git(folder, question, "").ok()?.trim().to_owned();
    (!answer.is_empty()).then_some(answer)
}

/// Some files, with those of each submodule's commit in its place, where this clone has them.
pub fn with_submodules_opened(project: &Project, content: &Content) -> Content {
    let mut opened = content.clone();
    for (path, file) in &content.files {
        if file.mode == Mode::Submodule
            && let Ok(inner) = files_of_submodule(project, path, file)
        {
            let files = inner.files.into_iter();
            opened
                .files
                .extend(files.map(|(name, file)| (path.join(&name), file)));
        }
    }
    opened
}

fn files_of_submodule(project: &Project, path: &RepoPath, file: &File) -> Result<Content> {
    let inner = Repo::open(&project.site.root.join(path))?;
    let commit = inner.commit_named(file.text().unwrap_or_default())?;
    let tree = inner.tree_of(Some(commit))?;
    tree.content(&tree.list(RepoPath::TOP)?)
}

fn locked(unit: &Unit, file_name: &str, lock: &Value) -> Option<Origin> {
    let entry = &lock["skills"][unit.slug()];
    let source = entry["sourceUrl"].as_str().or(entry["source"].as_str())?;
    let revision = entry["commit"].as_str().or(entry["ref"].as_str());
    Some(Origin {
        target: unit.to_string(),
        source: without_secrets(source),
        revision: revision.map(|revision| excerpt(revision, LONGEST)),
        stated_by: file_name.to_owned(),
    })
}

/// An address may hold a token before its host or in its query, and every clone gets the proposal.
fn without_secrets(source: &str) -> String {
    let (source, _query) = source.split_once('?').unwrap_or((source, ""));
    let Some((scheme, rest)) = source.split_once("://") else {
        return excerpt(source, LONGEST);
    };
    let host_end = rest.find('/').unwrap_or(rest.len());
    let host_start = rest[..host_end].rfind('@').map_or(0, |at| at + 1);
    excerpt(&format!("{scheme}://{}", &rest[host_start..]), LONGEST)
}

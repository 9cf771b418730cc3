//! What is known of a vendor's files: where they came from, and what a submodule's commit holds.

use std::collections::BTreeSet;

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
        match folders.find(|it| project.site.root.join(it).join(".git").exists()) {
            Some(clone) if asked.insert(clone) => origins.extend(of_clone(project, clone)),
            Some(_) => {}
            None => origins.extend(locks.iter().find_map(|(name, it)| locked(unit, name, it))),
        }
    }
    (origins, errors)
}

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
    let ask = |question: &[&str]| Some(ask_git(&folder, question, "").ok()?.trim().to_owned());
    let url = ask(&["config", "--local", "remote.origin.url"]).filter(|it| !it.is_empty());
    Some(Origin {
        target: clone.to_string(),
        source: without_secrets(url.as_deref().unwrap_or("a repository with no remote")),
        revision: Some(ask(&["rev-parse", "--verify", "HEAD"])?),
        stated_by: "git".to_owned(),
    })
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
                .extend(files.map(|(name, it)| (path.join(&name), it)));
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
    let first_of = |keys: [&str; 2]| keys.into_iter().find_map(|key| entry[key].as_str());
    Some(Origin {
        target: unit.to_string(),
        source: without_secrets(first_of(["sourceUrl", "source"])?),
        revision: first_of(["commit", "ref"]).map(|it| excerpt(it, LONGEST)),
        stated_by: file_name.to_owned(),
    })
}

/// An address may hold a token before its host or in its query, and every clone gets the proposal.
fn without_secrets(source: &str) -> String {
    let source = source.split('?').next().unwrap_or_default();
    let Some((scheme, rest)) = source.split_once("://") else {
        return excerpt(source, LONGEST);
    };
    let host_end = rest.find('/').unwrap_or(rest.len());
    let host_start = rest[..host_end].rfind('@').map_or(0, |at| at + 1);
    excerpt(&format!("{scheme}://{}", &rest[host_start..]), LONGEST)
}

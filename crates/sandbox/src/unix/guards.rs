//! The things that enforce the policy and that nobody signs: hooks, programs, settings and state.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use base::error::Result;
use checkout::{Project, audit, home};
use format::Digest;
use setup::{blocks, lefthook, others, settings};
use system::{disk, real_path, variable};

use crate::unix::SUBSTITUTES;
use crate::unix::cover::{self, Cover, Covers};
use crate::unix::files::{is_there, is_writable, make_folder, on_path, own_program, written};
use crate::unix::session::{Session, make_private};

const OUR_PROGRAMS: [&str; 5] = [
    "skill-patch",
    "skill-patch-sentinel",
    "skill-patch-git-hook",
    "skill-pipeline",
    "skill-runbook",
];
/// What we run outside the view while the command is running, or just after it.
const TOOLS: [&str; 6] = ["git", "git-lfs", "gpg", "gpgconf", "ssh-keygen", "bwrap"];
/// In the home folder, beside the files that hold our hooks. Each can switch those off.
const HOME_SETTINGS: [&str; 5] = [
    ".claude/settings.json",
    ".codex/config.toml",
    ".copilot/settings.json",
    ".gitconfig",
    ".config/git/config",
];
/// The state that the hooks inside do without. It is large, or is the view's own.
const NOT_COPIED: [&str; 6] = [
    "skill-patch-audit",
    "sessions",
    "clones",
    "evals",
    "judged",
    "view",
];

pub fn covers(session: &Session, projects: &[&Project]) -> Result<Covers> {
    let mut covers = Covers::new();
    let mut read_only = programs(session, projects)?;
    read_only.extend(HOME_SETTINGS.into_iter().filter_map(home::path));
    read_only.extend(others::in_home().into_iter().map(|hooks| hooks.path));
    for project in projects {
        let site = &project.site;
        read_only.push(site.root.join(settings::LOCAL));
        read_only.push(site.root.join(".github/copilot/settings.local.json"));
        // These two tell a linked worktree where its settings and hooks are.
        read_only.extend(Some(site.root.join(".git")).filter(|pointer| pointer.is_file()));
        read_only.push(site.git_dir.join("commondir"));
        read_only.extend(git_hooks(session, project, &mut covers)?);
        for state in [site.state(""), site.shared_state("")] {
            if SUBSTITUTES && state.is_dir() && !covers.contains_key(&real_path(&state)) {
                let is_copied = |name: &str| !NOT_COPIED.iter().any(|not| name.starts_with(not));
                let copy = copy_of(session, &state, is_copied)?;
                cover::add(&mut covers, &state, Cover::Copy(copy));
            }
        }
        read_only.push(site.shared_state("pin"));
        // A copy of the state has no journal.
        read_only.extend((!SUBSTITUTES).then(|| site.state("view")));
    }
    hide_tmux(session, &mut covers)?;
    let may_change = |path: &Path| path.ancestors().any(is_writable);
    for path in read_only.iter().filter(|path| is_there(path)) {
        if may_change(path) || may_change(&real_path(path)) {
            cover::add(&mut covers, path, Cover::ReadOnly);
        }
    }
    Ok(covers)
}

/// The user's tmux would run anything for the command, outside. So the command gets its own.
fn hide_tmux(session: &Session, covers: &mut Covers) -> Result<()> {
    let in_use = variable("TMUX").and_then(|value| value.rsplitn(3, ',').last().map(PathBuf::from));
    if let Some(socket) = in_use.filter(|socket| socket.exists()) {
        cover::add(covers, &socket, Cover::Hidden);
    }
    let above = variable("TMUX_TMPDIR").unwrap_or_else(|| "/tmp".to_owned());
    let sockets = Path::new(&above).join(format!("tmux-{}", rustix::process::getuid().as_raw()));
    // A server that starts later puts its socket there too.
    if !on_path("tmux").is_empty() && Path::new(&above).is_dir() && make_private(&sockets).is_ok() {
        let own = session.file("tmux");
        make_private(&own)?;
        cover::add(covers, &sockets, Cover::Secret(own));
    }
    Ok(())
}

/// Each audit log that the view keeps from the command, with the file that takes its lines.
pub fn logs(covers: &Covers, projects: &[&Project]) -> Vec<(PathBuf, PathBuf)> {
    let logs = projects.iter();
    let logs = logs.filter_map(|project| Some(real_path(&audit::path(Some(&project.site))?)));
    let mut pairs = Vec::from_iter(logs.filter_map(|log| match covers.get(log.parent()?)? {
        Cover::Copy(copy) => Some((copy.join(log.file_name()?), log)),
        _ => None,
    }));
    pairs.sort();
    pairs.dedup();
    pairs
}

fn copy_of(session: &Session, folder: &Path, is_wanted: fn(&str) -> bool) -> Result<PathBuf> {
    let name = Digest::of(real_path(folder).as_os_str().as_encoded_bytes());
    let copy = session.file(&format!("copy-{:.12}", name.to_string()));
    session.copy_folder(folder, &copy, is_wanted)?;
    Ok(copy)
}

/// Ours wherever a hook would find them, and the tools. The session gets a link to each tool, so
/// that a program which the command puts on PATH is never run outside.
fn programs(session: &Session, projects: &[&Project]) -> Result<Vec<PathBuf>> {
    let noted = projects.iter();
    let noted = noted.filter_map(|project| project.repo.setting("skill-patch.bin"));
    let mut folders = Vec::from_iter(noted.map(PathBuf::from));
    folders.extend(own_program()?.parent().map(Path::to_owned));
    let mut programs = Vec::new();
    for name in OUR_PROGRAMS {
        programs.extend(on_path(name));
        programs.extend(folders.iter().map(|folder| folder.join(name)));
    }
    let links = session.file("tools");
    make_folder(&links)?;
    for name in TOOLS {
        if let Some(tool) = on_path(name).into_iter().next() {
            written(&links, symlink(&tool, links.join(name)))?;
            programs.push(tool);
        }
    }
    Ok(programs)
}

/// Git's own folder of hooks, and each file elsewhere that holds one of ours.
fn git_hooks(session: &Session, project: &Project, covers: &mut Covers) -> Result<Vec<PathBuf>> {
    let root = &project.site.root;
    let mut hooks = vec![project.site.common_dir().join("hooks")];
    let named = project.repo.setting("core.hooksPath");
    let named = named.map(|path| match (path.strip_prefix("~/"), home::folder()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => root.join(path),
    });
    // Each `npm install` has husky write its own folder afresh, and fails if it cannot.
    if let Some(huskys) = named.as_ref().filter(|folder| folder.ends_with("_")) {
        let copy = copy_of(session, huskys, |_| true)?;
        cover::add(covers, huskys, Cover::Copy(copy));
    }
    for folder in named.into_iter().chain([root.join(".husky")]) {
        let files = disk::names_in(&folder).into_iter();
        let files = files.map(|name| folder.join(name));
        hooks.extend(files.filter(|file| blocks::holds_ours(file)));
    }
    let names = disk::names_in(root).into_iter();
    let lefthooks = names.filter(|name| name.contains(lefthook::LOCAL_NAME));
    hooks.extend(lefthooks.map(|name| root.join(name)));
    Ok(hooks)
}

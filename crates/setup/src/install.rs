//! The steps of `init` that need no key. The command puts the policy and its signature between them.

use std::path::Path;

use base::error::{Error, Result};
use checkout::{Project, WorkTree};
use format::clients::Client;
use format::{OnError, RepoPath, RepoPathBuf, SKILL_FILE, SKILLS_FOLDER};
use gate::Layout;
use git::Repo;

use crate::others::{self, Hooks};
use crate::own_files::{self, ATTRIBUTES_PATH, COMMAND_PATH};
use crate::report::{Report, Step};
use crate::{SharedFiles, blocks, git_hooks, ignored, json_file, lefthook, programs, settings};

/// The files that [`in_clone`] writes, and that the root's commit must take along.
pub const SHARED_FILES: [&RepoPath; 2] = [settings::SHARED, COMMAND_PATH];

/// Refuses, before the first write, whatever would stop `init` halfway.
pub fn require_fit(repo: &Repo) -> Result<()> {
    let root = &repo.site().root;
    if root.join(".claude").is_symlink() {
        let message =
            ".claude is a link, so git would not hold the policy where verify looks for it";
        let help = "make .claude a folder; .claude/skills may be a link";
        return Err(Error::input(message).help(help));
    }
    for file in [settings::SHARED, settings::LOCAL] {
        settings::load(&root.join(file))?;
    }
    git_hooks::folder(root)?;
    // Written afresh outside a sparse checkout, these would take the place of the committed ones.
    let layout = Layout::default();
    let live = WorkTree::new(repo, root, repo.tree_of(repo.head()?)?, &layout);
    for path in [settings::SHARED, COMMAND_PATH, ATTRIBUTES_PATH] {
        live.require_checked_out(path)?;
    }
    Ok(())
}

/// Registers Claude Code's hooks in a clone, and writes our own files.
pub fn in_clone(project: &Project, makes_root: bool, shared: &mut SharedFiles) -> Result<()> {
    let site = &project.site;
    let on_error = project.policy()?.settings.on_error;
    let file = site.root.join(settings::SHARED);
    let old = settings::load(&file)?;
    let mut new = old.clone();
    settings::register(&mut new, on_error);
    if new != old {
        shared.set(&file, Some(json_file::text_of(new)), &site.root)?;
    }
    register_with_folder(&site.root.join(settings::LOCAL), on_error)?;
    let of_this_clone = format!("/{}\n/{}.yml\n", settings::LOCAL, lefthook::LOCAL_NAME);
    blocks::set(&ignored::list_of_clone(site), &of_this_clone)?;
    programs::note_in_git(site)?;
    own_files::write(&site.root, makes_root)
}

/// Registers Claude Code's hooks for all of the user's projects.
pub fn in_home(store: &Project) -> Result<Report> {
    let mut report = Report::default();
    if let Some(file) = settings::user_file() {
        register_with_folder(&file, store.policy()?.settings.on_error)?;
        report.steps.push(Step::ClientHooks(Client::Claude, file));
    }
    Ok(report)
}

/// Only a file that is not committed can name this machine's folder of programs.
fn register_with_folder(file: &Path, on_error: OnError) -> Result<bool> {
    let folder = programs::folder()?;
    settings::update(file, |found| {
        settings::register(found, on_error);
        settings::set_member(found, "env", settings::BIN_VARIABLE, Some(&folder));
    })
}

/// Registers the hooks of all other clients, or of those that are in use. One client's unreadable
/// settings do not keep the rest unguarded, so they are a failure in the report.
pub fn other_clients(project: &Project, is_all: bool, shared: &mut SharedFiles) -> Result<Report> {
    let on_error = project.policy()?.settings.on_error;
    let clients = match is_all {
        true => others::in_repository(&project.site),
        false => others::wanted(project),
    };
    let mut report = Report::default();
    for hooks in &clients {
        match register_client(project, hooks, on_error, shared) {
            Ok(has_written) => {
                let file = hooks.path.clone();
                if has_written && is_shared(project, &file)? {
                    report.to_commit.push(file.clone());
                }
                if hooks.is_whole(on_error)? {
                    report.steps.push(Step::ClientHooks(hooks.client(), file));
                }
            }
            Err(error) => {
                let note = format!("so {} is not guarded", hooks.client().name());
                report.failures.push(error.note(note));
            }
        }
    }
    let caveats = clients.iter().filter_map(Hooks::caveat);
    report.steps.extend(caveats.map(Step::Caveat));
    Ok(report)
}

/// Returns whether it wrote.
fn register_client(
    project: &Project,
    hooks: &Hooks,
    on_error: OnError,
    shared: &mut SharedFiles,
) -> Result<bool> {
    if let Some(path) = project.site.relative(&hooks.path) {
        project.live()?.require_checked_out(&path)?;
    }
    Ok(!hooks.is_whole(on_error)? && hooks.register(on_error, shared)?)
}

/// Whether a commit can take a file.
fn is_shared(project: &Project, file: &Path) -> Result<bool> {
    match project.site.relative(file) {
        Some(path) => Ok(project.repo.ignored(&[&path])?.is_empty()),
        None => Ok(false),
    }
}

/// Warnings of text that could not be signed or shared.
pub fn gaps(project: &Project) -> Result<Vec<Error>> {
    let any_skill = SKILLS_FOLDER.join("any").join(SKILL_FILE);
    let checks = [
        ignored::require_committable(&project.repo),
        project.live()?.require_not_in_lfs(&any_skill),
    ];
    Ok(checks.into_iter().filter_map(Result::err).collect())
}

/// What the root's commit must take: `.claude`, and the guarded places outside it that git holds.
pub fn places_to_commit(project: &Project) -> Result<Vec<RepoPathBuf>> {
    let mut places = vec![RepoPath::new(".claude")];
    for place in project.guarded_places() {
        if !places.iter().any(|outer| place.is_within(outer)) {
            places.push(place);
        }
    }
    let ignored = project.repo.ignored(&places[1..])?;
    places.retain(|place| !ignored.contains(*place));
    Ok(places.into_iter().map(RepoPath::to_owned).collect())
}

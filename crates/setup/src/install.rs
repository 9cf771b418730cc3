//! The steps of `init` that need no key. The command puts the policy and its signature between them.

use std::path::Path;
use std::path::PathBuf;

use base::error::{Error, Result};
use checkout::{Project, WorkTree};
use format::clients::Client;
use format::{File, Mode, OnError, RepoPath, RepoPathBuf, SKILL_FILE, SKILLS_FOLDER};
use gate::Layout;
use git::Repo;
use git::Site;
use system::disk::HALF_WRITTEN;

use crate::managers;
use crate::others::{self, Hooks};
pub use crate::own_files::LEARN_PATH;
use crate::own_files::{self, ATTRIBUTES_PATH, REVIEW_PATH};
use crate::report::{Report, Step};
use crate::{SharedFiles, blocks, git_hooks, ignored, json_file, lefthook, programs, settings};
use crate::{files, json_edit};

/// The files that [`in_clone`] writes, and that the root's commit must take along.
pub const SHARED_FILES: [&RepoPath; 3] = [settings::SHARED, LEARN_PATH, REVIEW_PATH];

/// Refuses, before the first write, whatever would stop `init` halfway.
pub fn require_fit(repo: &Repo) -> Result<()> {
    let root = &repo.site().root;
    if root.join(".claude").is_symlink() {
        let message =
            ".claude is a link, so git would not hold the policy where verify looks for it";
        let help = "make .claude a folder; .claude/skills may be a link";
        return Err(Error::input(message).help(help));
    }
    if repo.submodules()?.contains(RepoPath::new(".claude")) {
        let message = ".claude is a submodule, so this repository could not hold the policy";
        let help = "move the submodule, as with `git mv .claude .agent-kit`, and link to its parts from a new .claude";
        return Err(Error::input(message).help(help));
    }
    if root.join(".claude/.git").exists() {
        let message = ".claude is a clone, so this repository could not hold the policy";
        let help = "move it elsewhere, and link to its parts from a new .claude";
        return Err(Error::input(message).help(help));
    }
    for file in [settings::SHARED, settings::LOCAL] {
        settings::load(&root.join(file))?;
    }
    git_hooks::folder(root)?;
    // Written afresh outside a sparse checkout, these would take the place of the committed ones.
    let layout = Layout::default();
    let live = WorkTree::new(repo, root, repo.tree_of(repo.head()?)?, &layout);
    for path in SHARED_FILES.into_iter().chain([ATTRIBUTES_PATH]) {
        live.require_checked_out(path)?;
    }
    Ok(())
}

/// Writes our own files, and registers Claude Code's hooks in a clone.
pub fn in_clone(project: &Project, makes_root: bool, shared: &mut SharedFiles) -> Result<Report> {
    let site = &project.site;
    own_files::write(&site.root, makes_root)?;
    let (local, lefthook) = (settings::LOCAL, lefthook::LOCAL_NAME);
    let of_this_clone = format!("/{local}\n/{lefthook}.yml\n*{HALF_WRITTEN}\n");
    blocks::set(&ignored::list_of_clone(site), &of_this_clone)?;
    let mut report = Report::default();
    report.failures.extend(programs::note_in_git(site).err());
    for path in [settings::SHARED, local] {
        let file = site.root.join(path);
        // No commit may name this machine's folder. The hooks then ask git for it.
        let is_own = path == local && !files::is_tracked(&file);
        let folder = is_own.then(programs::folder).transpose()?;
        register_claude(project, file, folder.as_deref(), shared, &mut report)?;
    }
    Ok(report)
}

/// Brings `/skill-learn` to a signed repository that has our other command. The caller knows that it
/// never had this one.
pub fn learn_command(project: &Project, shared: &mut SharedFiles) -> Result<()> {
    let root = &project.site.root;
    let file = root.join(LEARN_PATH);
    if root.join(REVIEW_PATH).exists()
        && !file.exists()
        && project.repo.ignored(&[LEARN_PATH])?.is_empty()
    {
        let text = File::new(Mode::Plain, own_files::LEARN.as_bytes());
        shared.to_propose.insert(LEARN_PATH.to_owned(), Some(text));
    }
    Ok(())
}

/// The store needs no client's hooks of its own.
pub fn in_store(site: &Site) -> Result<()> {
    own_files::write(&site.root, false)?;
    programs::note_in_git(site)?;
    managers::register(site).map(drop)
}

/// Registers Claude Code's hooks for all of the user's projects.
pub fn in_home(store: &Project) -> Result<Report> {
    let mut report = Report::default();
    if let Some(file) = settings::user_file() {
        let folder = programs::folder_for_home(&file)?;
        let shared = &mut SharedFiles::of(None);
        register_claude(store, file, folder.as_deref(), shared, &mut report)?;
    }
    Ok(report)
}

fn register_claude(
    project: &Project,
    file: PathBuf,
    folder: Option<&str>,
    shared: &mut SharedFiles,
    report: &mut Report,
) -> Result<()> {
    let on_error = project.policy()?.settings.on_error;
    let old = settings::load(&file)?;
    let mut new = old.clone();
    settings::register(&mut new, on_error);
    settings::set_member(&mut new, "env", settings::BIN_VARIABLE, folder);
    let text = json_edit::text_with(&file, &new)?;
    let written = (new != old).then(|| shared.set(&file, Some(text), &project.site.root));
    if settings::is_registered(&settings::load(&file)?, on_error) {
        report.steps.push(Step::ClientHooks(Client::Claude, file));
    } else if let Some(Err(error)) = written {
        let ours = json_file::text_of(settings::wanted(on_error));
        report
            .failures
            .push(unhooked(project, Client::Claude, &ours, error));
    }
    Ok(())
}

/// The report on a client's file that did not take our hooks. A tool such as Nix may keep it read-only.
fn unhooked(project: &Project, client: Client, ours: &str, error: Error) -> Error {
    let error = error.note(format!("so {} is not guarded", client.name()));
    let file = project
        .site
        .state(&format!("{client:?}-hooks").to_lowercase());
    match files::write(&file, ours) {
        Ok(()) => error.help(format!(
            "if a tool makes that file, give it the hooks in {}",
            file.display()
        )),
        Err(_) => error,
    }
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
                let ours = hooks.text_alone(on_error)?;
                report
                    .failures
                    .push(unhooked(project, hooks.client(), &ours, error));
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

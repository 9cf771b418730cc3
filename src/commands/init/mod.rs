//! `init`: writes the policy and signs the root where there is none, and registers the hooks.

mod steps;

use std::path::PathBuf;

use base::error::{Error, Result};
use base::text::quote;
use ceremony::Committed;
use ceremony::founding::{self, RootKind};
use checkout::{Finding, Project, Site, home};
use format::{Paths, RepoPath, RepoPathBuf};
use git::Repo;
use setup::settings::{LOCAL, SHARED};
use setup::store::{self, Store};
use setup::{SharedFiles, formatters, install, managers, server};
use system::terminal::{say, warn};

use crate::ui::ceremony::{Flags, resume};
use crate::ui::drafting::propose_own_files;
use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skill-patch init\n  skill-patch init --user\n  skill-patch init --signer ~/.ssh/skills.pub\n  skill-patch init --signer you@example.com --signer alice.asc"
)]
pub struct Arguments {
    /// A signer: a key in your keyring, or an SSH or OpenPGP public key file; may be repeated [default: your only GPG key]
    #[arg(long, value_name = "KEY")]
    signer: Vec<String>,
    /// Register the hooks of every client, also of those that show no sign of use
    #[arg(long, conflicts_with = "user")]
    all: bool,
    /// Start again from a new root of trust, after a key is lost. This deletes the old records
    #[arg(long)]
    new_root: bool,
    /// Trust this root here, once the Owner has confirmed it: its id, or a commit that holds it
    #[arg(long, value_name = "ID|COMMIT", conflicts_with = "new_root")]
    root: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(arguments: &Arguments, is_for_user: bool) -> Result<Exit> {
    if is_for_user || Project::site_here().is_ok_and(|site| home::is_store(&site)) {
        for_user(arguments)?;
    } else if let Some(repo) = server::here()? {
        on_server(&repo, arguments)?;
    } else {
        in_clone(&Project::site_here()?, arguments)?;
    }
    Ok(Exit::Done)
}

fn in_clone(site: &Site, arguments: &Arguments) -> Result<()> {
    let repo = Repo::open(&site.root)?;
    install::require_fit(&repo)?;
    steps::move_pin(&repo, arguments.root.as_deref())?;
    let has_resumed = resume(&arguments.flags)?;
    let makes_root = !has_resumed && (arguments.new_root || founding::needs_root(site)?);
    let kind = match makes_root && arguments.new_root {
        true => RootKind::New,
        false => RootKind::First,
    };
    steps::settle_policy(site, &arguments.signer, kind)?;

    let project = Project::here()?;
    let mut shared = SharedFiles::of(Some(&project).filter(|_| !makes_root));
    install::in_clone(&project, makes_root, &mut shared)?;
    say(match shared.to_propose.is_empty() {
        true => format!("registered the Claude Code hooks in {SHARED} and {LOCAL}"),
        false => format!("registered the Claude Code hooks in {LOCAL}"),
    });
    let mut others = install::other_clients(&project, arguments.all, &mut shared)?;
    let failures = std::mem::take(&mut others.failures);
    let mut written = steps::tell(site, others);
    written.extend(steps::tell(site, managers::register(site)?));
    let now = project.reopen()?;
    written.extend(steps::tell(site, formatters::exclude_signed_files(&now)?));
    install::gaps(&now)?.iter().for_each(warn);
    if makes_root {
        sign_root(site, &arguments.flags, kind, &written)?;
    } else {
        if !written.is_empty() {
            let files = steps::spelled(site, &written).join(" ");
            say(format!("so that teammates get them too, commit: {files}"));
        }
        propose_own_files(&shared.to_propose, "Registers the hooks")?;
        warn_of_unapproved(&now)?;
    }
    steps::fail_on(failures)
}

/// Signs the root, and says what comes next. `written` are the files outside `.claude` that
/// `init` has changed.
fn sign_root(site: &Site, flags: &Flags, kind: RootKind, written: &[PathBuf]) -> Result<()> {
    let written = Paths::from_iter(written.iter().filter_map(|file| site.relative(file)));
    let mut along = written.clone();
    along.extend(install::SHARED_FILES.map(RepoPath::to_owned));
    let done = steps::sign_root(flags, kind, along)?;
    if done.committed == Committed::No {
        let places = install::places_to_commit(&Project::here()?)?;
        let is_beyond = |path: &&RepoPathBuf| !places.iter().any(|place| path.is_within(place));
        let paths = places.iter().chain(written.iter().filter(is_beyond));
        let words = Vec::from_iter(paths.map(|path| quote(path)));
        let message = done.message.trim();
        say("next, commit it:");
        say(format!(
            "  git add {} && git commit -m \"{message}\"",
            words.join(" ")
        ));
    }
    if kind == RootKind::New {
        let id = done.statement;
        say(format!(
            "every other clone, server and CI job must be given: --root {id}"
        ));
    }
    Ok(())
}

/// This also searches the history once, so that no hook has to.
fn warn_of_unapproved(project: &Project) -> Result<()> {
    let mut errors = project.findings()?;
    errors.retain(Finding::is_error);
    if let Some(cause) = errors.iter().find(|finding| finding.is_general) {
        warn(&cause.to_error());
    } else if !errors.is_empty() {
        let warning = Error::input("some protected files are not approved");
        warn(&warning.help("see which: skill-patch status"));
    }
    Ok(())
}

/// Protects a person's own skills, in the store that `checkout::home` describes.
fn for_user(arguments: &Arguments) -> Result<()> {
    let signers = Vec::from_iter(arguments.signer.iter().map(|key| steps::from_anywhere(key)));
    let flags = Flags {
        commit: true,
        ..arguments.flags.clone()
    };
    if arguments.new_root || arguments.root.is_some() {
        let site = store::enter()?;
        steps::move_pin(&Repo::open(&site.root)?, arguments.root.as_deref())?;
        if arguments.new_root {
            steps::settle_policy(&site, &signers, RootKind::New)?;
            steps::sign_root(&flags, RootKind::New, Paths::new())?;
        }
    }
    let store = Store::of_user()?;
    store.prepare()?;
    let site = store::enter()?;
    resume(&flags)?;
    steps::settle_policy(&site, &signers, RootKind::First)?;
    steps::cover_home(&Project::here()?)?;
    for place in store.move_in()? {
        let folder = store.folder.join(place);
        say(format!("~/{place} now leads to {}", folder.display()));
    }

    let project = Project::here()?;
    let makes_root = founding::needs_root(&site)?;
    let mut shared = SharedFiles::of(Some(&project).filter(|_| !makes_root));
    install::in_clone(&project, makes_root, &mut shared)?;
    managers::register(&site)?;
    // This comes before the clients' hooks, which would hold every skill back while there is no root.
    if makes_root {
        let along = install::SHARED_FILES.map(RepoPath::to_owned);
        steps::sign_root(&flags, RootKind::First, along.into())?;
        say(
            "your skills are signed as they stand; to change one, edit it and run: skill-patch sign --user",
        );
    }
    steps::tell(&site, install::in_home(&project)?);
    let mut others = install::other_clients(&project, false, &mut shared)?;
    let failures = std::mem::take(&mut others.failures);
    steps::tell(&site, others);
    propose_own_files(&shared.to_propose, "Registers the hooks")?;
    if project.reopen()?.findings()?.iter().any(Finding::is_error) {
        let warning = Error::input("some of your skills are not approved");
        warn(&warning.help("see which: skill-patch status --user"));
    }
    steps::fail_on(failures)
}

fn on_server(repo: &Repo, arguments: &Arguments) -> Result<()> {
    if !arguments.signer.is_empty() {
        return Err(Error::input("a bare repository has no policy to write")
            .help("to pin its signers: git config --add skill-patch.trust FINGERPRINT"));
    }
    if arguments.new_root {
        return Err(Error::input("a bare repository cannot make a root")
            .help("to let one in that the Owner has confirmed: skill-patch init --root ID"));
    }
    steps::move_pin(repo, arguments.root.as_deref())?;
    server::register(repo.site())?;
    say("registered the pre-receive hook");
    Ok(())
}

//! `init`: writes the policy and signs the root where there is none, and registers the hooks.

mod steps;

use std::path::PathBuf;

use base::error::{Error, Result};
use base::text::quote;
use ceremony::Committed;
use ceremony::founding::{self, RootKind};
use checkout::{Finding, Project, Site, home};
use format::{Paths, RepoPath};
use git::Repo;
use setup::coverage::Coverage;
use setup::store::{self, Store};
use setup::{formatters, install, managers, server, settings};
use system::terminal::{say, warn};

use crate::ui::ceremony::{Flags, resume};
use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skill-patch init --all\n  skill-patch init --user\n  skill-patch init --signer ~/.ssh/skills.pub\n  skill-patch init --signer you@example.com --signer alice.asc"
)]
pub struct Arguments {
    /// A signer: a key in your keyring, or an SSH or OpenPGP public key file; may be repeated [default: your only GPG key]
    #[arg(long, value_name = "KEY")]
    signer: Vec<String>,
    /// Cover every client: its skills, commands, subagents and rules, and its hooks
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
    let is_all = arguments.all || steps::ask_to_cover_all(&project)?;
    // Our own command must be there before the folder of commands is signed as it stands.
    install::in_clone(&project)?.iter().for_each(warn);
    let (shared, local) = (settings::SHARED, settings::LOCAL);
    say(format!(
        "registered the Claude Code hooks in {shared} and {local}"
    ));
    if is_all {
        steps::cover_every_client(&project.reopen()?)?;
    }

    let project = project.reopen()?;
    let written = [
        steps::tell(site, install::other_clients(&project, is_all)?),
        steps::tell(site, managers::register(site)?),
        steps::tell(site, formatters::exclude_signed_files(&project)?),
    ]
    .concat();
    install::gaps(&project, is_all)?.iter().for_each(warn);
    if makes_root {
        return sign_root(site, &arguments.flags, kind, &written);
    }
    if !written.is_empty() {
        let files = steps::spelled(site, &written).join(" ");
        say(format!("so that teammates get them too, commit: {files}"));
    }
    warn_of_unapproved(&project.reopen()?)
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
        let words = Vec::from_iter(places.iter().chain(&written).map(|path| quote(path)));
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
    steps::cover(&Project::here()?, &Coverage::of_home())?;
    for place in store.move_in()? {
        let folder = store.folder.join(place);
        say(format!("~/{place} now leads to {}", folder.display()));
    }

    let project = Project::here()?;
    install::in_clone(&project)?.iter().for_each(warn);
    managers::register(&site)?;
    // This comes before the clients' hooks, which would hold every skill back while there is no root.
    if founding::needs_root(&site)? {
        let along = install::SHARED_FILES.map(RepoPath::to_owned);
        steps::sign_root(&flags, RootKind::First, along.into())?;
        say(
            "your skills are signed as they stand; to change one, edit it and run: skill-patch sign --user",
        );
    }
    steps::tell(&site, install::in_home(&project)?);
    steps::tell(&site, install::other_clients(&project, false)?);
    if project.reopen()?.findings()?.iter().any(Finding::is_error) {
        let warning = Error::input("some of your skills are not approved");
        warn(&warning.help("see which: skill-patch status --user"));
    }
    Ok(())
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

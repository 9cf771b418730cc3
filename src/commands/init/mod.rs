//! `init`: writes the policy and signs the root where there is none, and registers the hooks.

mod steps;
mod user;

use std::path::PathBuf;

use base::error::{Error, Result};
use base::text::quote;
use ceremony::Committed;
use ceremony::founding::{self, RootKind};
use checkout::{Finding, Project, Site, home};
use format::{Mode, Paths, RepoPath, RepoPathBuf, Unit};
use git::Repo;
use owner::proposals::Store;
use setup::{SharedFiles, formatters, install, managers, server};
use system::terminal::{say, warn};

use crate::ui::ceremony::{Flags, resume};
use crate::ui::drafting::propose_own_files;
use crate::ui::exit::Exit;
use crate::ui::exit::fail_on;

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
        user::run(arguments)?;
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
    let mut report = install::in_clone(&project, makes_root, &mut shared)?;
    report.add(install::other_clients(&project, arguments.all, &mut shared));
    report.add(managers::register(site));
    let now = project.reopen()?;
    report.add(formatters::exclude_signed_files(&now));
    let failures = std::mem::take(&mut report.failures);
    let written = steps::tell(site, report);
    install::gaps(&now)?.iter().for_each(warn);
    if makes_root {
        sign_root(site, &arguments.flags, kind, &written)?;
    } else {
        if !written.is_empty() {
            let files = steps::spelled(site, &written).join(" ");
            let git = now.git();
            say(format!(
                "so that teammates get them too, commit them: {git} add {files}"
            ));
        }
        if was_never_signed(&now, install::LEARN_PATH)? {
            install::learn_command(&now, &mut shared)?;
        }
        propose_own_files(&shared.to_propose, "Registers the hooks")?;
        warn_of_unapproved(&now)?;
    }
    fail_on(failures)
}

/// A file that a team has removed has a signature for that. Where something is amiss, nothing is sure.
fn was_never_signed(project: &Project, path: &RepoPath) -> Result<bool> {
    let is_sound = !project.findings()?.iter().any(Finding::is_error);
    let unit = Unit::Path(path.to_owned());
    Ok(is_sound
        && project.layout().needs_approval(path, Mode::Plain)
        && Store::open(project)?.heads(&unit).is_empty())
}

/// Signs the root, and says what comes next. `written` are the files outside `.claude` that
/// `init` has changed.
fn sign_root(site: &Site, flags: &Flags, kind: RootKind, written: &[PathBuf]) -> Result<()> {
    let written = Paths::from_iter(written.iter().filter_map(|file| site.relative(file)));
    let mut along = written.clone();
    along.extend(install::SHARED_FILES.map(RepoPath::to_owned));
    let done = steps::sign_root(flags, kind, along)?;
    let project = Project::here()?;
    let policy = project.policy()?;
    if policy.signers.len() <= policy.settings.threshold {
        say("list a spare key, in case one is lost: skill-patch signers add KEY");
    }
    if done.committed == Committed::No {
        let (git, places) = (project.git(), install::places_to_commit(&project)?);
        let is_beyond = |path: &&RepoPathBuf| !places.iter().any(|place| path.is_within(place));
        let paths = places.iter().chain(written.iter().filter(is_beyond));
        let words = Vec::from_iter(paths.map(|path| quote(path)));
        let message = done.message.trim();
        say("next, commit it:");
        say(format!(
            "  {git} add {} && {git} commit -m \"{message}\"",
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

//! `skill-patch`: the command line. One file for each command.

mod apply;
#[cfg(feature = "extras")]
mod calibrate;
mod demo;
mod doctor;
mod draft;
#[cfg(feature = "extras")]
mod eval;
mod evidence;
mod init;
#[cfg(feature = "extras")]
mod judge;
mod lifecycle;
mod list;
mod log;
mod migrate;
#[cfg(feature = "extras")]
mod panel;
mod promote;
mod propose;
mod ready;
mod render;
mod retire;
mod review;
mod revoke;
mod run;
mod scan;
mod show;
mod sign;
mod signers;
mod status;
mod trial;
mod uninstall;
mod verify;

use std::process::ExitCode;

use base::error::{Error, Kind, Mistake, Result, Violation};
use clap::{CommandFactory, Parser, Subcommand};
use system::terminal;

const EXAMPLES: &str = "\
Examples:
  skill-patch init                       protect this repository's skills
  skill-patch sign --commit              read your edits, and sign them into shadow
  skill-patch promote --ready --commit   seven days later, make them live
  skill-patch review                     go through what others have proposed
  skill-patch verify                     check it all, as anyone can";

/// Agents run only on skill text that the Owner signed, and anyone with the files can check that
#[derive(Parser)]
#[command(name = "skill-patch", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// For your own skills, in ~/.skill-patch, and not for this repository's
    #[arg(long, global = true, display_order = 900)]
    user: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Write the policy, and register the hooks of git and the agents' clients
    Init(init::Arguments),
    /// Read and sign your edits, in any number of skills, or what others have proposed
    Sign(sign::Arguments),
    /// Go through the proposals that wait for you
    Review(review::Arguments),
    /// Run a command in which one skill may be edited and loaded
    Draft(draft::Arguments),
    /// Start any agent, but only if everything is approved
    Run(run::Arguments),
    /// Ban a skill's text, and go back to its earlier text, at once
    Revoke(revoke::Arguments),
    /// Draft a change to a skill, a protected file or the policy
    Propose(Box<propose::Arguments>),
    /// List the proposals
    List(Json),
    /// Show the review of a proposal, or of a pull request
    Show(show::Arguments),
    /// Start the shadow of a proposal that was signed with gpg, or promote it
    Apply(apply::Arguments),
    /// Run a command in a temporary worktree where a shadow is the live skill
    Try(trial::Arguments),
    /// Measure a proposal's shadow beside the live skill, on the skill's evals and benchmarks
    #[cfg(feature = "extras")]
    Eval(Box<eval::Arguments>),
    /// Have a panel of reviewers vote on a proposal or a diff
    #[cfg(feature = "extras")]
    Panel(panel::Arguments),
    /// Grade one response against a rubric
    #[cfg(feature = "extras")]
    Judge(judge::Arguments),
    /// Measure how well the judge agrees with people
    #[cfg(feature = "extras")]
    Calibrate(calibrate::Arguments),
    /// Make a proposal live once its wait is over, or all that are ready
    Promote(promote::Arguments),
    /// Drop a draft, or withdraw a proposal that waits
    Retire(retire::Arguments),
    /// Say whether everything protected is approved, and what is in shadow
    Status(Json),
    /// Show who approved a skill's text and when, or the audit log
    Log(log::Arguments),
    /// Look for hidden text, look-alikes and injection phrases in any files
    Scan(scan::Arguments),
    /// Check that every guarded file is signed, and that no signature was dropped
    Verify(verify::Arguments),
    /// List the signers, or draft a change to them
    #[command(subcommand)]
    Signers(signers::Arguments),
    /// Turn a repository of format 1 or 2 into format 3
    Migrate(migrate::Arguments),
    /// Fire the registered hooks with a harmless probe, and say what to fix
    Doctor(Json),
    /// Remove the hooks that init registered, and keep all evidence
    Uninstall,
    /// Tell the whole story in a throwaway repository
    Demo,
    /// Print the completions for a shell
    #[command(
        after_help = "Example:\n  skill-patch completions bash > ~/.local/share/bash-completion/completions/skill-patch"
    )]
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(after_help = "Example:\n  skill-patch man | man -l -")]
    Man,
}

#[derive(clap::Args)]
struct Json {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Whether a command that ran to its end found all well.
type Passed = bool;

pub fn main() -> ExitCode {
    let Arguments { command, user } = Arguments::parse();
    if user
        && !matches!(command, Command::Init(_))
        && let Err(error) = init::user::enter_store()
    {
        return fail(&error, plain_code);
    }
    let (outcome, code): (Result<Passed>, fn(Kind) -> u8) = match command {
        Command::Init(arguments) => (init::run(&arguments, user), plain_code),
        Command::Run(arguments) => {
            return run::run(&arguments).unwrap_or_else(|error| fail(&error, drafting_code));
        }
        Command::Sign(arguments) => (unless_disabled(|| sign::run(&arguments)), lifecycle_code),
        Command::Review(arguments) => (review::run(&arguments), lifecycle_code),
        Command::Draft(arguments) => {
            return draft::run(&arguments).unwrap_or_else(|error| fail(&error, lifecycle_code));
        }
        Command::Revoke(arguments) => (revoke::run(&arguments), lifecycle_code),
        Command::Propose(arguments) => {
            (unless_disabled(|| propose::run(&arguments)), drafting_code)
        }
        Command::List(Json { json }) => (list::run(json), lifecycle_code),
        Command::Show(arguments) => (show::run(&arguments), lifecycle_code),
        Command::Apply(arguments) => (unless_disabled(|| apply::run(&arguments)), lifecycle_code),
        Command::Try(arguments) => {
            return trial::run(&arguments).unwrap_or_else(|error| fail(&error, lifecycle_code));
        }
        #[cfg(feature = "extras")]
        Command::Eval(arguments) => (eval::run(&arguments), plain_code),
        #[cfg(feature = "extras")]
        Command::Panel(arguments) => (panel::run(&arguments), plain_code),
        #[cfg(feature = "extras")]
        Command::Judge(arguments) => (judge::run(&arguments), plain_code),
        #[cfg(feature = "extras")]
        Command::Calibrate(arguments) => (calibrate::run(&arguments), calibrate::exit_code),
        Command::Promote(arguments) => {
            (unless_disabled(|| promote::run(&arguments)), lifecycle_code)
        }
        Command::Retire(arguments) => (retire::run(&arguments), lifecycle_code),
        Command::Status(Json { json }) => (status::run(json), plain_code),
        Command::Log(arguments) => (log::run(&arguments), lifecycle_code),
        Command::Scan(arguments) => (scan::run(&arguments), plain_code),
        Command::Verify(arguments) => (verify::run(&arguments), plain_code),
        Command::Migrate(arguments) => {
            (unless_disabled(|| migrate::run(&arguments)), lifecycle_code)
        }
        Command::Signers(arguments) => (signers::run(&arguments), drafting_code),
        Command::Doctor(Json { json }) => (doctor::run(json), plain_code),
        Command::Uninstall => (uninstall::run(), plain_code),
        Command::Demo => (demo::run(), plain_code),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "skill-patch", &mut script);
            terminal::raw(&script);
            (Ok(true), plain_code)
        }
        Command::Man => {
            terminal::raw(&render::manual(Arguments::command()));
            (Ok(true), plain_code)
        }
    };
    let has_advised =
        user && !matches!(outcome, Ok(true)) && checkout::home::store_in_use().is_some();
    let exit = outcome.map_or_else(
        |error| fail(&error, code),
        |passed| ExitCode::from(u8::from(!passed)),
    );
    if has_advised {
        terminal::tell("add --user to any skill-patch command above");
    }
    exit
}

fn fail(error: &Error, code: fn(Kind) -> u8) -> ExitCode {
    terminal::error(error);
    ExitCode::from(code(error.kind))
}

fn plain_code(kind: Kind) -> u8 {
    match kind {
        Kind::Mistake(Mistake::SameProvider) => 3,
        _ => 2,
    }
}

fn drafting_code(kind: Kind) -> u8 {
    match kind {
        Kind::Violation(Violation::Refused) => 1,
        _ => 2,
    }
}

/// The Python tool's codes.
fn lifecycle_code(kind: Kind) -> u8 {
    match kind {
        Kind::Mistake(Mistake::Input | Mistake::SameProvider)
        | Kind::Violation(Violation::Refused) => 1,
        Kind::Violation(Violation::Signature) | Kind::Ours => 2,
        Kind::Mistake(Mistake::Phrase) => 3,
        Kind::Violation(Violation::TooEarly) => 4,
        Kind::Mistake(Mistake::Malformed | Mistake::TwoDiffs) => 5,
        Kind::Mistake(Mistake::NoShadow) => 6,
        Kind::Mistake(Mistake::AlreadyPromoted) => 7,
    }
}

fn unless_disabled(command: impl FnOnce() -> Result<Passed>) -> Result<Passed> {
    if is_disabled() {
        terminal::tell("CEO_SOTA_DISABLE=1, so nothing was done");
        return Ok(true);
    }
    command()
}

fn is_disabled() -> bool {
    system::variable("CEO_SOTA_DISABLE").is_some_and(|value| value == "1")
}

//! `skill-patch`: the list of commands, and the call of the one that was asked for.

use std::process::ExitCode;

use base::error::{Kind, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use system::terminal;

use crate::commands::{
    add, apply, demo, doctor, draft, drop, fleet, init, list, log, managed, migrate, promote,
    propose, retire, review, revoke, run, scan, show, sign, signers, status, trial, uninstall,
    update, verify,
};
#[cfg(feature = "extras")]
use crate::commands::{calibrate, eval, judge, learn, panel};
use crate::ui::exit::Exit;
use crate::ui::help;
use crate::ui::render::{self, Json};

const EXAMPLES: &str = "\
Examples:
  skill-patch init                       guard all that agents obey here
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

/// Each group of `--help` starts at the command that is named here, and runs to the next group.
const GROUPS: [(&str, &str); 5] = [
    ("status", "For everyone"),
    ("sign", "For the Owner"),
    ("verify", "For CI"),
    ("eval", "For evidence"),
    ("demo", "To learn more"),
];

/// In the order of `--help`: by who needs a command, with the daily ones first.
#[derive(Subcommand)]
enum Command {
    /// Say whether everything protected is approved, and what is in shadow
    Status(Json),
    /// Draft a change to a skill, a protected file or the policy
    Propose(Box<propose::Arguments>),
    /// Make a proposal live once its wait is over, or all that are ready
    Promote(promote::Arguments),
    /// Bring what the sources have signed, and make live what has waited
    Update(update::Arguments),
    /// List the proposals
    List(Json),
    /// Show the review of a proposal, or of a pull request
    Show(show::Arguments),
    /// Run a command for which a shadow is the live skill
    Try(trial::Arguments),
    /// Run a command in which one skill may be edited and loaded
    Draft(draft::Arguments),
    /// Start any agent in a sandbox where signed text is read-only
    Run(run::Arguments),
    /// Drop a draft, or withdraw a proposal that waits
    Retire(retire::Arguments),
    /// Show who approved a skill's text and how each version fared, or the audit log
    Log(log::Arguments),
    /// Look for hidden text, look-alikes and injection phrases in any files
    Scan(scan::Arguments),
    /// Fire the registered hooks with a harmless probe, and say what to fix
    Doctor(Json),

    /// Read and sign your edits, in any number of skills, or what others have proposed
    Sign(sign::Arguments),
    /// Go through the proposals that wait for you
    Review(review::Arguments),
    /// Ban a skill's text, and go back to its earlier text, at once
    Revoke(revoke::Arguments),
    /// Follow the signed skills of another repository
    Add(add::Arguments),
    /// Stop following a source, or one of its skills
    Drop(drop::Arguments),
    /// Start the shadow of a proposal that was signed with gpg, or promote it
    Apply(apply::Arguments),
    /// List the signers, or draft a change to them
    #[command(subcommand)]
    Signers(signers::Arguments),
    /// Write the policy, and register the hooks of git and the agents' clients
    Init(init::Arguments),
    /// Write the clients' managed settings, with which nobody can switch the hooks off
    Managed(managed::Arguments),
    /// Turn a repository of format 1 or 2 into format 3
    Migrate(migrate::Arguments),
    /// Remove the hooks that init registered, and keep all evidence
    Uninstall,

    /// Check that every guarded file is signed, and that no signature was dropped
    Verify(verify::Arguments),
    /// Say which version of each skill is in which repository, and what is banned or behind
    Fleet(fleet::Arguments),

    /// Measure a proposal's shadow beside the live skill, on the skill's evals and benchmarks
    #[cfg(feature = "extras")]
    Eval(Box<eval::Arguments>),
    /// Turn a correction into a failing task, and propose an edit that is measured to fix it
    #[cfg(feature = "extras")]
    Learn(Box<learn::Arguments>),
    /// Have a panel of reviewers vote on a proposal or a diff
    #[cfg(feature = "extras")]
    Panel(panel::Arguments),
    /// Grade one response against a rubric
    #[cfg(feature = "extras")]
    Judge(judge::Arguments),
    /// Measure how well the judge agrees with people
    #[cfg(feature = "extras")]
    Calibrate(calibrate::Arguments),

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

pub fn main() -> ExitCode {
    let matches = help::grouped(Arguments::command(), &GROUPS).get_matches();
    let Arguments { command, user } =
        Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if user
        && !matches!(command, Command::Init(_) | Command::Uninstall)
        && let Err(error) = setup::store::enter()
    {
        terminal::error(&error);
        return Exit::of_error(error.kind).into();
    }
    let exit = command.run(user).unwrap_or_else(|error| {
        terminal::error(&error);
        command.exit_for(error.kind)
    });

    exit.into()
}

impl Command {
    fn run(&self, is_for_user: bool) -> Result<Exit> {
        if self.is_switched_off() {
            terminal::tell("CEO_SOTA_DISABLE=1, so nothing was done");
            return Ok(Exit::Done);
        }
        match self {
            Self::Propose(arguments) => propose::run(arguments),
            Self::Show(arguments) => show::run(arguments),
            Self::Log(arguments) => log::run(arguments),
            Self::Run(arguments) => run::run(arguments),
            Self::Draft(arguments) => draft::run(arguments),
            Self::Try(arguments) => trial::run(arguments),
            Self::Sign(arguments) => sign::run(arguments),
            Self::Review(arguments) => review::run(arguments),
            Self::Promote(arguments) => promote::run(arguments),
            Self::Revoke(arguments) => revoke::run(arguments),
            Self::Retire(arguments) => retire::run(arguments),
            Self::Apply(arguments) => apply::run(arguments),
            Self::Signers(arguments) => signers::run(arguments),
            Self::Migrate(arguments) => migrate::run(arguments),
            Self::Add(arguments) => add::run(arguments),
            Self::Drop(arguments) => drop::run(arguments),
            Self::Update(arguments) => update::run(arguments),
            Self::Fleet(arguments) => fleet::run(arguments),
            Self::Verify(arguments) => verify::run(arguments),
            Self::Scan(arguments) => scan::run(arguments),
            Self::Status(Json { json }) => status::run(*json),
            Self::List(Json { json }) => list::run(*json),
            Self::Doctor(Json { json }) => doctor::run(*json),
            #[cfg(feature = "extras")]
            Self::Eval(arguments) => eval::run(arguments),
            #[cfg(feature = "extras")]
            Self::Learn(arguments) => learn::run(arguments),
            #[cfg(feature = "extras")]
            Self::Panel(arguments) => panel::run(arguments),
            #[cfg(feature = "extras")]
            Self::Judge(arguments) => judge::run(arguments),
            #[cfg(feature = "extras")]
            Self::Calibrate(arguments) => calibrate::run(arguments),
            Self::Init(arguments) => init::run(arguments, is_for_user),
            Self::Managed(arguments) => managed::run(arguments),
            Self::Uninstall => uninstall::run(is_for_user),
            Self::Demo => demo::run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(
                    *shell,
                    &mut Arguments::command(),
                    "skill-patch",
                    &mut script,
                );
                terminal::raw(&script);
                Ok(Exit::Done)
            }
            Self::Man => {
                terminal::raw(&render::manual(Arguments::command()));
                Ok(Exit::Done)
            }
        }
    }

    /// The specification's switch stops new text. It never stops `revoke`, which takes text away.
    fn is_switched_off(&self) -> bool {
        let brings_text = matches!(
            self,
            Self::Propose(_)
                | Self::Sign(_)
                | Self::Apply(_)
                | Self::Promote(_)
                | Self::Migrate(_)
                | Self::Add(_)
        );
        #[cfg(feature = "extras")]
        let brings_text = brings_text || matches!(self, Self::Learn(learn) if !learn.list);
        let changes_signers =
            matches!(self, Self::Signers(change) if !matches!(change, signers::Arguments::List(_)));
        (brings_text || changes_signers) && system::is_switched_off()
    }

    fn exit_for(&self, kind: Kind) -> Exit {
        match self {
            Self::Apply(_)
            | Self::Sign(_)
            | Self::Review(_)
            | Self::Promote(_)
            | Self::Revoke(_)
            | Self::Add(_)
            | Self::Drop(_)
            | Self::Retire(_)
            | Self::Migrate(_)
            | Self::List(_)
            | Self::Show(_)
            | Self::Log(_)
            | Self::Draft(_)
            | Self::Try(_) => Exit::as_apply(kind),
            Self::Propose(_) | Self::Signers(_) | Self::Run(_) => Exit::of_refusal(kind),
            #[cfg(feature = "extras")]
            Self::Learn(_) => Exit::of_refusal(kind),
            #[cfg(feature = "extras")]
            Self::Calibrate(_) => calibrate::exit_for(kind),
            _ => Exit::of_error(kind),
        }
    }
}

//! `skill-patch-git-hook <hook-name> [git's arguments]`. The clients' hook is the `sentinel` crate.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use base::error::{Error, Kind};
use base::text::{count, visible};
use checkout::doors::{self, Answer, Remark};
use checkout::{Site, fails_open, guarded};
use format::Unit;
use system::commands::{for_reader, lasting_path};
use system::{real_path, terminal};

const USAGE: &str =
    "usage: skill-patch-git-hook commit-msg FILE | pre-push REMOTE URL | pre-receive

Git runs this program; `skill-patch init` registers it. If a hook names another job, upgrade skill-patch.";

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let hook = arguments
        .first()
        .and_then(|name| name.to_str())
        .unwrap_or("");
    let outcome = match (hook, arguments.get(1)) {
        ("commit-msg", Some(file)) => guarded(|| doors::commit_msg(Path::new(file))),
        ("pre-push", remote) => guarded(|| doors::pre_push(remote.and_then(|name| name.to_str()))),
        ("pre-receive", _) => guarded(doors::pre_receive),
        ("--help" | "-h" | "--version", _) => {
            let version = env!("CARGO_PKG_VERSION");
            terminal::raw(format!("skill-patch-git-hook {version}\n{USAGE}\n").as_bytes());
            return ExitCode::SUCCESS;
        }
        _ => {
            say("error", USAGE);
            return ExitCode::from(2);
        }
    };
    match outcome {
        Ok(answer) => tell(&answer),
        Err(error) if goes_unchecked(hook, &error) => {
            say(
                "warning",
                format!("skill-patch could not check this: {error}"),
            );
            ExitCode::SUCCESS
        }
        Err(error) => {
            say("error", error);
            ExitCode::FAILURE
        }
    }
}

/// The server's answer is the proof, so it never fails open.
fn goes_unchecked(hook: &str, error: &Error) -> bool {
    error.kind == Kind::Ours
        && hook != "pre-receive"
        && fails_open(Site::of(&real_path(Path::new("."))).as_ref(), hook, error)
}

fn tell(answer: &Answer) -> ExitCode {
    for remark in &answer.remarks {
        match remark {
            Remark::Warning(warning) => say("warning", warning),
            Remark::Unsigned { unit, others } => say("note", on_unsigned(unit, *others)),
        }
    }
    for refusal in &answer.refusals {
        say("error", refusal);
    }
    ExitCode::from(u8::from(!answer.refusals.is_empty()))
}

/// Stands in for the refusals, on a branch that is not guarded.
fn on_unsigned(unit: &Unit, others: usize) -> String {
    let mut subject = visible(&unit.to_string()).into_owned();
    if others > 0 {
        subject += &format!(" and {}", count(others, "other"));
    }
    format!(
        "the change to {subject} is not signed yet, so it does not load and cannot be merged\n  \
         when it is ready, the Owner runs on this branch: skill-patch sign --commit"
    )
}

/// The exit code is the answer, whether or not anyone is left to read this.
fn say(level: &str, text: impl Display) {
    let text = for_reader(&text.to_string(), lasting_path);
    let _ = writeln!(std::io::stderr(), "{level}: {text}");
}

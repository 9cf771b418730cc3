//! `skill-patch-git-hook <hook-name> [git's arguments]`.

mod commit_msg;
mod push;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use base::error::{Error, Kind};
use base::text::{count, visible};
use checkout::{Finding, Site, fails_open, guarded};
use system::real_path;

const USAGE: &str =
    "usage: skill-patch-git-hook commit-msg FILE | pre-push REMOTE URL | pre-receive

Git runs this program; `skill-patch init` registers it. If a hook names another job, upgrade skill-patch.";

pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let name = arguments
        .first()
        .and_then(|name| name.to_str())
        .unwrap_or_default();
    let outcome = match (name, arguments.get(1)) {
        ("commit-msg", Some(file)) => guarded(|| commit_msg::run(Path::new(file))),
        ("pre-push", remote) => {
            guarded(|| push::before_sending(remote.and_then(|name| name.to_str())))
        }
        ("pre-receive", _) => guarded(push::before_receiving),
        ("--help" | "-h" | "--version", _) => {
            let _ = writeln!(
                std::io::stdout(),
                "skill-patch-git-hook {}\n{USAGE}",
                env!("CARGO_PKG_VERSION")
            );
            return ExitCode::SUCCESS;
        }
        _ => {
            say("error", &USAGE);
            return ExitCode::from(2);
        }
    };
    let refusals: Vec<Error> = match outcome {
        // The server's answer is the proof, so it never fails open.
        Err(error) if error.kind == Kind::Ours && name != "pre-receive" => {
            if fails_open(Site::of(&real_path(Path::new("."))).as_ref(), name, &error) {
                say(
                    "warning",
                    &format!("skill-patch could not check this: {error}"),
                );
                return ExitCode::SUCCESS;
            }
            vec![error]
        }
        outcome => outcome.unwrap_or_else(|error| vec![error]),
    };
    for refusal in &refusals {
        say("error", refusal);
    }
    ExitCode::from(u8::from(!refusals.is_empty()))
}

/// Stands in for the refusals, on a branch that is not guarded.
fn note_unsigned(findings: &[Finding]) {
    let units: std::collections::BTreeSet<_> =
        findings.iter().map(|finding| &finding.unit).collect();
    let Some(first) = units.first() else { return };
    let mut subject = visible(&first.to_string()).into_owned();
    if units.len() > 1 {
        subject += &format!(" and {}", count(units.len() - 1, "other"));
    }
    let note = format!(
        "the change to {subject} is not signed yet, so it does not load and cannot be merged\n  \
         when it is ready, the Owner runs on this branch: skill-patch sign --commit"
    );
    say("note", &note);
}

fn say(level: &str, text: &dyn std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{level}: {text}");
}

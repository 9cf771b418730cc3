//! Whether a command is known to change nothing. Whatever is not known to is risky.

mod programs;
#[cfg(test)]
mod tests;
mod web;

use base::text::is_among;
use base::text::{excerpt, parent};

use crate::arguments::Arguments;
use crate::script::{Call, Script};
use crate::walk::analyse_without_guesses;
use crate::word::{UNKNOWN, Word, joined};
use crate::wrappers::{self, SHELL_VALUED};
use programs::SINKS;

pub use programs::only_reads;

const SYSTEM_FOLDERS: &str = "/bin /usr/bin /sbin /usr/sbin /usr/local/bin";
const HARMLESS_VARIABLES: &str = "LANG LC_ALL TZ NO_COLOR COLUMNS AWS_PROFILE AWS_REGION";
/// The analysis reads bash, and `sh` gives these another meaning: in `[[ a > b ]]` it writes a file.
const BASH_ONLY: [&str; 4] = ["[[", "((", "&>", "$'"];

/// Why a command for bash may change something; `None` if it is known not to.
pub fn risk(command: &str) -> Option<String> {
    match analyse_without_guesses(command, ".") {
        Ok(script) => Some(first_risk(&script)?.replace(UNKNOWN, "…")),
        Err(error) => Some(error.message),
    }
}

fn first_risk(script: &Script) -> Option<String> {
    if let Some(file) = script
        .written
        .iter()
        .find(|file| !is_among(&file.text, SINKS))
    {
        return Some(format!(
            "it writes to {}",
            file.text.trim_start_matches("./")
        ));
    }
    let wrappers = script
        .wrappers
        .iter()
        .filter(|call| !is_plain_wrapper(call));
    let calls = script
        .calls
        .iter()
        .filter(|call| !is_system(call) || !only_reads(call));
    if let Some(call) = wrappers.chain(calls).next() {
        let command = excerpt(&joined(&call.words), 60);
        return Some(format!("`{command}` is not known to be read-only"));
    }
    if let Some((name, _)) = script.variables.iter().find(|(name, _)| may_steer(name)) {
        return Some(format!("it sets {name}"));
    }
    let why = "part of it is shell syntax that cannot be followed";
    script.garbled.then(|| why.to_owned())
}

/// A name in capitals may be one that programs obey, such as PATH or GIT_PAGER.
fn may_steer(variable: &str) -> bool {
    variable.contains(char::is_uppercase) && !is_among(variable, HARMLESS_VARIABLES)
}

/// `./ls` is not `ls`.
fn is_system(call: &Call) -> bool {
    let program = call.words.first().map(|word| word.text.as_str());
    program.is_some_and(|path| !path.contains('/') || is_among(parent(path), SYSTEM_FOLDERS))
}

/// Whether a wrapper adds nothing to what it runs.
fn is_plain_wrapper(call: &Call) -> bool {
    let program = call.program();
    let harmless_options = match program {
        "bash" => "-c -e -u -x -o",
        "dash" | "sh" => "-c -e -u -x",
        "builtin" | "command" => "",
        "env" => "-i -u --unset",
        "nice" => "-n",
        "stdbuf" => "-i -o -e",
        "time" => "-p",
        "timeout" => "-k -s --kill-after --signal --preserve-status --foreground",
        "xargs" => "-0 -r -I -n -P -L -d --no-run-if-empty",
        _ => return false,
    };
    let valued = wrappers::named(program).map_or(SHELL_VALUED, |wrapper| wrapper.valued);
    let arguments = Arguments::parse_leading(call.arguments(), valued);
    is_system(call)
        && arguments.has_only(harmless_options)
        && !call.arguments().iter().any(Word::may_split)
        && (!program.ends_with("sh") || has_clear_script(program, &arguments))
}

/// Whether a shell would run just what the analysis has read.
fn has_clear_script(shell: &str, arguments: &Arguments) -> bool {
    let Some(script) = arguments.operands.first() else {
        return false;
    };
    let means_the_same =
        shell == "bash" || !BASH_ONLY.iter().any(|mark| script.text.contains(mark));
    arguments.has("-c") && script.is_itself() && !script.has_unknown() && means_the_same
}

//! Whether a command is known to change nothing. Whatever is not known to is risky.

mod programs;
pub(super) mod syntax;
#[cfg(test)]
mod tests;
mod web;

pub use programs::only_reads;

use super::word::UNKNOWN;
use super::{Arguments, Call, StandsFor, Word, wrappers};
use base::text::{excerpt, parent};

/// Wrappers that add nothing to what they run, each with the options under which that holds.
const PLAIN_WRAPPERS: &[(&str, &str)] = &[
    ("bash", "-c -e -u -x -o"),
    ("builtin", ""),
    ("command", ""),
    ("dash", "-c -e -u -x"),
    ("env", "-i -u --unset"),
    ("nice", "-n"),
    ("sh", "-c -e -u -x"),
    ("stdbuf", "-i -o -e"),
    ("time", "-p"),
    (
        "timeout",
        "-k -s --kill-after --signal --preserve-status --foreground",
    ),
    ("xargs", "-0 -r -I -n -P -L -d --no-run-if-empty"),
];
const SYSTEM_FOLDERS: [&str; 5] = ["/bin", "/usr/bin", "/sbin", "/usr/sbin", "/usr/local/bin"];
const SINKS: [&str; 3] = ["/dev/null", "/dev/stdout", "/dev/stderr"];
const HARMLESS_VARIABLES: [&str; 7] = [
    "LANG",
    "LC_ALL",
    "TZ",
    "NO_COLOR",
    "COLUMNS",
    "AWS_PROFILE",
    "AWS_REGION",
];

/// Why a command for bash may change something; `None` if it is known not to.
pub fn risk(command: &str) -> Option<String> {
    let script = match super::analyse_without_guesses(command, ".") {
        Ok(script) => script,
        Err(error) => return Some(error.message),
    };
    // A name in capitals may be one that programs obey, such as PATH or GIT_PAGER.
    let steers = |name: &&String| {
        name.contains(char::is_uppercase) && !HARMLESS_VARIABLES.contains(&name.as_str())
    };
    let written = script
        .written
        .iter()
        .find(|file| !SINKS.contains(&file.text.as_str()));
    let why = written
        .map(|file| format!("it writes to {}", file.text.trim_start_matches("./")))
        .or_else(|| {
            script
                .wrappers
                .iter()
                .find(|call| !is_plain_wrapper(call))
                .map(unknown)
        })
        .or_else(|| {
            script
                .calls
                .iter()
                .find(|call| !is_system(call) || !only_reads(call))
                .map(unknown)
        })
        .or_else(|| {
            script
                .variables
                .iter()
                .map(|(name, _)| name)
                .find(steers)
                .map(|name| format!("it sets {name}"))
        })
        .or_else(|| {
            script
                .garbled
                .then(|| "part of it is shell syntax that cannot be followed".to_owned())
        });
    why.map(|why| why.replace(UNKNOWN, "…"))
}

fn unknown(call: &Call) -> String {
    let words: Vec<_> = call.words.iter().map(|word| word.text.as_str()).collect();
    format!(
        "`{}` is not known to be read-only",
        excerpt(&words.join(" "), 60)
    )
}

/// `./ls` is not `ls`.
fn is_system(call: &Call) -> bool {
    call.words.first().is_some_and(|word| {
        !word.text.contains('/') || SYSTEM_FOLDERS.contains(&parent(&word.text))
    })
}

/// Whether a word may turn into several, of which any could be an option.
fn may_split(word: &Word) -> bool {
    match word.stands_for {
        StandsFor::Itself => false,
        _ => word.text.contains(UNKNOWN) || word.text.starts_with(['*', '?', '[', '-']),
    }
}

fn is_plain_wrapper(call: &Call) -> bool {
    let Some((program, allowed)) = PLAIN_WRAPPERS
        .iter()
        .find(|(name, _)| *name == call.program())
    else {
        return false;
    };
    let arguments = Arguments::parse_leading(call.arguments(), wrappers::valued_options(program));
    let is_spelled_out =
        |word: &Word| word.stands_for == StandsFor::Itself && !word.text.contains(UNKNOWN);
    // The analysis reads bash, and `sh` gives these another meaning: in `[[ a > b ]]` it writes a file.
    let is_bash = |word: &Word| {
        ["[[", "((", "&>", "$'"]
            .iter()
            .any(|mark| word.text.contains(mark))
    };
    let source_is_clear = arguments.has("-c")
        && arguments
            .operands
            .first()
            .is_some_and(|it| is_spelled_out(it) && (*program == "bash" || !is_bash(it)));
    is_system(call)
        && arguments.has_only(allowed)
        && !call.arguments().iter().any(may_split)
        && (!program.ends_with("sh") || source_is_clear)
}

//! A hook that judges each command of a Claude Code agent.
//!
//! The client's own rules go by how a command starts, so `git log` allows `git log --output=FILE`.
//! They also add up with the user's rules and a skill's. A hook's denial beats them all.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base::error::{Error, Result};
use base::limits::PAYLOAD_BYTES;
use base::text::excerpt;
use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use shell::{Call, Script, StandsFor, UNKNOWN, Word};
use system::{disk, real_path};

use bober::{parse_json, read_json};

pub const GIT: [&str; 9] = [
    "add", "commit", "diff", "log", "mv", "restore", "rm", "show", "status",
];
/// Programs that the client lets any agent look around with.
const LOOKING: &str =
    "cat cd cut diff echo find git grep head ls pwd rg sed sort tail tr true uniq wc which";

/// Programs whose further arguments name further jobs.
const RUNNERS: &str = "gradle gradlew just make mvn mvnw rake task";

/// The way in which Claude Code gives git a message of several lines.
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"-m "\$\(cat <<'EOF'\n((?s).*?)\nEOF\n *\)""#;
    Regex::new(pattern).expect("the pattern is a constant")
});

/// What one agent's commands are held to.
#[derive(Serialize, Deserialize)]
pub struct Bounds {
    pub worktree: PathBuf,
    pub checks: Vec<String>,
    /// The role's settings allow further commands, so the client decides on those.
    pub allows_more: bool,
}

#[derive(clap::Args)]
pub struct Arguments {
    bounds: PathBuf,
}

#[derive(Deserialize)]
struct Event {
    cwd: String,
    tool_input: Input,
}

#[derive(Deserialize)]
struct Input {
    command: String,
}

/// Any error exits with 2, which the client takes for a denial.
pub fn run(arguments: &Arguments) -> Result<u8> {
    let bounds: Bounds = read_json(&arguments.bounds)?;
    let event: Event = parse_json(&disk::read_argument(Path::new("-"), PAYLOAD_BYTES)?)?;
    match bounds.objection(&event.tool_input.command, &event.cwd)? {
        None => Ok(0),
        Some(why) => Err(Error::refused(why.replace(UNKNOWN, "…")).help(
            "run the checks and git's everyday commands, spelled out, on files of this worktree",
        )),
    }
}

impl Bounds {
    fn objection(&self, command: &str, folder: &str) -> Result<Option<String>> {
        if self
            .checks
            .iter()
            .any(|check| check.trim() == command.trim())
        {
            return Ok(None);
        }
        let plain = MESSAGE.replace_all(command, |found: &regex_lite::Captures| {
            // Bash may end the document at a line that only starts so.
            let may_end_early = found[1].lines().any(|line| line.starts_with("EOF"));
            if may_end_early {
                found[0].to_owned()
            } else {
                "-m message".to_owned()
            }
        });
        let script = shell::analyse_without_guesses(&plain.replace("$?", "0"), folder)?;
        let checks = self
            .checks
            .iter()
            .map(|check| shell::analyse_without_guesses(check, folder));
        let checks = checks.collect::<Result<Vec<_>>>()?;
        let is_set_by_check = |variable| {
            checks
                .iter()
                .any(|check| check.variables.contains(variable))
        };
        if !self.allows_more && (script.garbled || !script.variables.iter().all(is_set_by_check)) {
            return Ok(Some(
                "this command sets a variable, or is too involved to follow".to_owned(),
            ));
        }
        let mut files = script.written.iter().chain(&script.read);
        let mut calls = script.calls.iter().chain(&script.wrappers);
        let file = files.find(|file| self.leads_out(file, folder)).map(outside);
        Ok(file.or_else(|| calls.find_map(|call| self.objection_to(call, &checks))))
    }

    fn objection_to(&self, call: &Call, checks: &[Script]) -> Option<String> {
        let mut known = checks
            .iter()
            .flat_map(|check| check.calls.iter().chain(&check.wrappers));
        let name = call.words.first().map_or("", |word| word.text.as_str());
        let is_git = name == "git"
            && call
                .arguments()
                .first()
                .is_some_and(|verb| GIT.contains(&verb.text.as_str()));
        let only_looks =
            LOOKING.split(' ').any(|program| program == name) && shell::only_reads(call);
        let added = match known.find_map(|check| call.words.strip_prefix(check.words.as_slice())) {
            // After `make test`, `install` is another job.
            Some([_, ..])
                if RUNNERS.split(' ').any(|runner| runner == call.program())
                    && !self.allows_more =>
            {
                return Some(format!("{name} may only be run as the check has it"));
            }
            Some(added) => added,
            None if is_git
                && call.arguments()[0].text != "commit"
                && call
                    .arguments()
                    .iter()
                    .any(|word| goes_too_far(call, &word.text)) =>
            {
                return Some(
                    "git may neither write its output to a file, nor read the user's stash"
                        .to_owned(),
                );
            }
            None if is_git || only_looks => call.arguments(),
            None if self.allows_more => return None,
            None => {
                return Some(format!(
                    "an agent of this pipeline may not run {name} in this way"
                ));
            }
        };
        let mut is_message = false;
        let mut words = added.iter().filter(|word| {
            let announces =
                is_git && matches!(word.text.as_str(), "-m" | "-am" | "-qm" | "--message");
            let is_text = std::mem::replace(&mut is_message, announces)
                && call.arguments()[0].text == "commit";
            !is_text || word.text.contains(UNKNOWN)
        });
        // `grep /api/users` names no file.
        let is_pattern = |word: &Word| {
            matches!(name, "grep" | "rg" | "sed")
                && is_literal(word)
                && !word.text.starts_with('-')
                && !Path::new(&word.in_folder(&call.folder).text).exists()
        };
        let here = Word::new(".");
        let stray = words.find(|word| self.leads_out(word, &call.folder) && !is_pattern(word));
        stray
            .or(self.leads_out(&here, &call.folder).then_some(&here))
            .map(outside)
    }

    /// Whether a word, or the value in it, may name a file outside the worktree.
    fn leads_out(&self, word: &Word, folder: &str) -> bool {
        let text = word.text.as_str();
        // Before bash 5.2, `.*` and `.?` match `..`.
        if word.stands_for == StandsFor::Glob
            && text.split('/').any(|name| {
                name.starts_with(".*") || name.starts_with(".?") || name.starts_with(".[")
            })
        {
            return true;
        }
        let after_letters = text
            .strip_prefix('-')
            .map(|rest| rest.trim_start_matches(char::is_alphabetic));
        let after_sign = text.split_once('=').map(|(_, value)| value);
        let after_option = text.get(2..).filter(|_| text.starts_with('-'));
        let mut paths = [Some(text), after_letters, after_sign, after_option]
            .into_iter()
            .flatten();
        paths.any(|path| {
            let real = real_path(&Path::new(folder).join(path));
            let is_unknown =
                path.starts_with('~') || path.contains(UNKNOWN) || folder.contains(UNKNOWN);
            is_unknown || !(real.starts_with(&self.worktree) || path == "/dev/null")
        })
    }
}

/// `git stash --all` puts a user's ignored files where `git log --all` shows them.
fn goes_too_far(git: &Call, word: &str) -> bool {
    let shows_every_ref = ["--all", "--glob", "--reflog"]
        .iter()
        .any(|option| word.starts_with(option))
        && git.arguments()[0].text != "add";
    shows_every_ref
        || word.starts_with("--output")
        || word
            .split(|c: char| !c.is_alphanumeric() && !"._-".contains(c))
            .any(|part| part == "stash")
}

fn is_literal(word: &Word) -> bool {
    word.stands_for == StandsFor::Itself && !word.text.contains([UNKNOWN, '~'])
}

fn outside(word: &Word) -> String {
    format!("{} may lie outside the worktree", excerpt(&word.text, 100))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(command: &str, allows_more: bool) -> bool {
        let scratch = tempfile::tempdir().unwrap();
        let worktree = real_path(scratch.path()).join("tree");
        std::fs::create_dir(&worktree).unwrap();
        std::os::unix::fs::symlink(scratch.path(), worktree.join("link")).unwrap();
        let folder = worktree.to_str().unwrap().to_owned();
        let checks = vec![
            "cargo test".to_owned(),
            "make test".to_owned(),
            "CI=1 sh \"$HOME/lint\"".to_owned(),
        ];
        let bounds = Bounds {
            worktree,
            checks,
            allows_more,
        };
        let objection = bounds.objection(&command.replace("TREE", &folder), &folder);
        objection.unwrap().is_none()
    }

    #[test]
    fn no_allowed_command_reaches_outside() {
        for command in [
            "git log -1 --output=/tmp/notes",
            "git log -1 --out\"put\" ../notes",
            "git show --output=link/notes",
            "git diff --output ~/notes",
            "git diff --output=$HOME/notes",
            "git log -m --output=../notes",
            "git log $(printf %s --output=/tmp/notes)",
            "git diff --no-index /etc/passwd /dev/null",
            "git commit -aF/etc/passwd",
            "git commit -m \"$(cat /etc/passwd)\"",
            "git commit -m \"$SECRET\"",
            "git status > ../notes",
            "git log --output=.git",
            "cat .*/notes",
            "git log --all -p",
            "git show stash^3:.env",
            "cd .. && git status",
            "cargo test --target-dir /tmp/out",
            "cat < /etc/passwd",
            "grep -r root /etc",
            "echo $SECRET",
        ] {
            assert!(
                !allows(command, false) && !allows(command, true),
                "{command}"
            );
        }
    }

    #[test]
    fn another_command_needs_a_rule_of_the_roles_own() {
        for command in [
            "npm install",
            "git push",
            "git -c core.pager=x log",
            "printenv",
            "GIT_DIR=x git status",
            "find . -delete",
            "sudo git status",
            "./ls",
            "make test install",
        ] {
            assert!(
                !allows(command, false) && allows(command, true),
                "{command}"
            );
        }
    }

    #[test]
    fn everyday_work_is_allowed() {
        for command in [
            "git add -A && git commit -m '/api: add a route'",
            "git commit -m \"$(cat <<'EOF'\nAdd `x`\n\nIt costs $5.\nEOF\n)\"",
            "git log --oneline main..HEAD | head -5",
            "git diff HEAD~1 -- TREE/src",
            "git branch --show-current",
            "cd TREE && cargo test one_test 2>&1 | tail -20",
            "CI=1 sh \"$HOME/lint\"",
            "grep -rn /api/users src 2>/dev/null",
            "ls src/*.rs",
            "git add --all; make test; echo \"exit $?\"",
        ] {
            assert!(allows(command, false), "{command}");
        }
    }
}

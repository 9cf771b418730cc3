//! Judging each command of a Claude Code agent.
//!
//! The client's own rules go by how a command starts, so `git log` allows `git log --output=FILE`.
//! They also add up with the user's rules and a skill's. A hook's denial beats them all.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base::error::Result;
use base::text::excerpt;
use base::text::is_among;
use regex::Regex;
use serde::{Deserialize, Serialize};
use shell::{Call, Script, StandsFor, UNKNOWN, Word};
use system::real_path;

/// Git's everyday commands.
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
    model::pattern::builder(pattern)
        .build()
        .expect("the pattern is a constant")
});

/// What one agent's commands are held to.
#[derive(Serialize, Deserialize)]
pub struct Bounds {
    pub worktree: PathBuf,
    pub checks: Vec<String>,
    /// The role's settings allow further commands, so the client decides on those.
    pub allows_more: bool,
}

/// Why a command is denied.
#[derive(Debug, thiserror::Error)]
pub enum Objection {
    #[error("this command sets a variable, or is too involved to follow")]
    Involved,
    #[error("{0} may only be run as the check has it")]
    AnotherJob(String),
    #[error("git may neither write its output to a file, nor read the user's stash")]
    GitGoesTooFar,
    #[error("an agent of this pipeline may not run {0} in this way")]
    NotAllowed(String),
    #[error("{} may lie outside the worktree", excerpt(.0, 100))]
    Outside(String),
}

impl Bounds {
    /// What speaks against running a command in a folder, if anything does.
    pub fn objection(&self, command: &str, folder: &str) -> Result<Option<Objection>> {
        if self.checks.iter().any(|own| own.trim() == command.trim()) {
            return Ok(None);
        }
        let script = shell::analyse_without_guesses(&simplified(command), folder)?;
        let mut checks = Vec::new();
        for check in &self.checks {
            checks.push(shell::analyse_without_guesses(check, folder)?);
        }
        if !self.allows_more && (script.garbled || sets_another_variable(&script, &checks)) {
            return Ok(Some(Objection::Involved));
        }
        let mut files = script.written.iter().chain(&script.read);
        if let Some(file) = files.find(|file| self.leads_out(file, folder)) {
            return Ok(Some(Objection::Outside(file.text.clone())));
        }
        Ok(calls_of(&script).find_map(|call| self.objection_to(call, &checks)))
    }

    fn objection_to(&self, call: &Call, checks: &[Script]) -> Option<Objection> {
        let name = name_of(call);
        let mut known = checks.iter().flat_map(calls_of);
        let beyond_check = known.find_map(|check| call.words.strip_prefix(check.words.as_slice()));
        let added = match (beyond_check, git_verb(call)) {
            // After `make test`, `install` is another job.
            (Some([_, ..]), _) if is_among(call.program(), RUNNERS) && !self.allows_more => {
                return Some(Objection::AnotherJob(name.to_owned()));
            }
            (Some(added), _) => added,
            (None, Some(verb)) if goes_too_far(verb, call.arguments()) => {
                return Some(Objection::GitGoesTooFar);
            }
            (None, Some(_)) => call.arguments(),
            _ if is_among(name, LOOKING) && shell::only_reads(call) => call.arguments(),
            _ if self.allows_more => return None,
            _ => return Some(Objection::NotAllowed(name.to_owned())),
        };
        let mut previous = "";
        for word in added {
            let is_text = is_message(call, previous, word) || is_pattern(call, word);
            if !is_text && self.leads_out(word, &call.folder) {
                return Some(Objection::Outside(word.text.clone()));
            }
            previous = &word.text;
        }
        let runs_outside = self.leads_out(&Word::new("."), &call.folder);
        runs_outside.then(|| Objection::Outside(".".to_owned()))
    }

    /// Whether a word, or the value in it, may name a file outside the worktree.
    fn leads_out(&self, word: &Word, folder: &str) -> bool {
        let text = word.text.as_str();
        if word.stands_for == StandsFor::Glob && text.split('/').any(may_match_parent) {
            return true;
        }
        // The value in `-aFfile`, in `--file=file` and in `-Ffile`.
        let option = text.strip_prefix('-');
        let after_letters = option.map(|rest| rest.trim_start_matches(char::is_alphabetic));
        let after_sign = text.split_once('=').map(|(_, value)| value);
        let after_one_letter = option.and_then(|rest| rest.get(1..));
        let paths = [Some(text), after_letters, after_sign, after_one_letter];
        paths.into_iter().flatten().any(|path| {
            let real = real_path(&Path::new(folder).join(path));
            let is_unknown =
                path.starts_with('~') || path.contains(UNKNOWN) || folder.contains(UNKNOWN);
            is_unknown || !(real.starts_with(&self.worktree) || path == "/dev/null")
        })
    }
}

/// The command without the two expansions that are known to be harmless.
fn simplified(command: &str) -> String {
    let plain = MESSAGE.replace_all(command, |found: &regex::Captures| {
        // Bash may end the document at a line that only starts so.
        let may_end_early = found[1].lines().any(|line| line.starts_with("EOF"));
        if may_end_early {
            &found[0]
        } else {
            "-m message"
        }
        .to_owned()
    });
    plain.replace("$?", "0")
}

fn sets_another_variable(script: &Script, checks: &[Script]) -> bool {
    let mut variables = script.variables.iter();
    variables.any(|name| !checks.iter().any(|check| check.variables.contains(name)))
}

fn calls_of(script: &Script) -> impl Iterator<Item = &Call> {
    script.calls.iter().chain(&script.wrappers)
}

/// The program as it is spelled, so that `./ls` is not `ls`.
fn name_of(call: &Call) -> &str {
    call.words.first().map_or("", |word| &word.text)
}

/// Which of git's everyday commands a call is, if it is one.
fn git_verb(call: &Call) -> Option<&str> {
    let verb = call.arguments().first()?.text.as_str();
    (name_of(call) == "git" && GIT.contains(&verb)).then_some(verb)
}

/// `git stash --all` puts a user's ignored files where `git log --all` shows them.
fn goes_too_far(verb: &str, arguments: &[Word]) -> bool {
    let options: &[&str] = match verb {
        "commit" => return false,
        "add" => &["--output"],
        _ => &["--output", "--all", "--glob", "--reflog"],
    };
    arguments.iter().any(|Word { text, .. }| {
        let mut parts = text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
        options.iter().any(|option| text.starts_with(option)) || parts.any(|part| part == "stash")
    })
}

/// `git commit -m /api` names no file.
fn is_message(call: &Call, previous: &str, word: &Word) -> bool {
    git_verb(call) == Some("commit")
        && matches!(previous, "-m" | "-am" | "-qm" | "--message")
        && !word.text.contains(UNKNOWN)
}

/// Nor does `grep /api/users`, if there is no such file.
fn is_pattern(call: &Call, word: &Word) -> bool {
    matches!(name_of(call), "grep" | "rg" | "sed")
        && word.stands_for == StandsFor::Itself
        && !word.text.contains([UNKNOWN, '~'])
        && !word.text.starts_with('-')
        && !Path::new(&word.in_folder(&call.folder).text).exists()
}

/// Before bash 5.2, `.*` and `.?` match `..`.
fn may_match_parent(glob: &str) -> bool {
    glob.starts_with(".*") || glob.starts_with(".?") || glob.starts_with(".[")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(command: &str, allows_more: bool) -> bool {
        let scratch = tempfile::tempdir().unwrap();
        let worktree = real_path(scratch.path()).join("tree");
        std::fs::create_dir(&worktree).unwrap();
        system::platform::symlink(scratch.path(), worktree.join("link")).unwrap();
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

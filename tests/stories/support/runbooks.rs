//! Writing runbooks, answering their checkpoints, and reading their logs.

use std::io::{BufReader, Read, Write};

use serde_json::Value;

use super::{Run, World};

pub const RUN: &str = "skill-runbook run book.md --incident i";

/// A step's lists, each a single bullet. An empty rollback is left out.
pub fn step(radius: &str, [before, execute, after, rollback]: [&str; 4]) -> String {
    let rollback = if rollback.is_empty() {
        String::new()
    } else {
        format!("rollback:\n  - {rollback}\n")
    };
    format!(
        "blastRadius: {radius}\nprecondition-check:\n  - {before}\nexecute:\n  - {execute}\npostcondition-check:\n  - {after}\n{rollback}"
    )
}

/// A risky step that makes a file.
pub fn makes(file: &str) -> String {
    step(
        "risky",
        [
            &format!("`test ! -e {file}`"),
            &format!("`touch {file}`"),
            &format!("`test -e {file}`"),
            "",
        ],
    )
}

impl World {
    /// With a stand-in for kubectl in `bin`, and three replicas.
    pub fn with_a_cluster() -> Self {
        let world = Self::empty();
        world.write("bin/kubectl", include_str!("kubectl.sh"));
        world.ok("chmod +x bin/kubectl; echo 3 > replicas");
        world
    }

    pub fn with_runbook(steps: &[String]) -> Self {
        let world = Self::empty();
        world.runbook("book.md", steps);
        world
    }

    pub fn runbook(&self, path: &str, steps: &[String]) {
        let steps: String = steps
            .iter()
            .zip(1..)
            .map(|(step, n)| format!("\n## Step {n}: Part {n}\n{step}"))
            .collect();
        self.write(
            path,
            format!("---\nname: book\nclassification: standard\n---\n{steps}"),
        );
    }

    /// Runs a command in a pseudo-terminal. One line is typed at each prompt, and then the input ends.
    pub fn typing(&self, command: &str, lines: &[&str]) -> Run {
        let script = format!("NO_COLOR=1 script -qec '{command}' /dev/null");
        let mut child = self.command(&script).spawn().unwrap();
        let (mut keys, mut lines, mut screen) = (child.stdin.take(), lines.iter(), Vec::new());
        for byte in BufReader::new(child.stdout.take().unwrap()).bytes() {
            screen.push(byte.unwrap());
            if screen.ends_with(b", [n]o")
                || screen.ends_with(b"run instead:")
                || screen.ends_with(b"The value of")
            {
                keys = keys
                    .zip(lines.next())
                    .and_then(|(mut keys, line)| writeln!(keys, "{line}").ok().map(|()| keys));
            }
        }
        let (code, out) = (
            child.wait().unwrap().code().unwrap_or(-1),
            String::from_utf8_lossy(&screen).into_owned(),
        );
        Run {
            script,
            code,
            out,
            err: String::new(),
        }
    }

    /// Runs a command with no terminal. Each answer is a script for the next checkpoint, whose id is `$id`.
    pub fn answering(&self, command: &str, answers: &[&str]) -> Run {
        let answers: String = answers
            .iter()
            .map(|answer| format!("id=$(waiting); {answer}\n"))
            .collect();
        self.run(&format!(
            "{command} --approval-timeout 60 &\nrun=$!\n{answers}wait $run"
        ))
    }

    pub fn lines(&self, path: &str) -> Vec<Value> {
        self.read(path)
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// One field of each line of an incident's log.
    pub fn logged(&self, log: &str, field: &str) -> Vec<String> {
        let lines = self.lines(&format!(".bober/incidents/i/{log}.jsonl"));
        lines
            .iter()
            .map(|line| line[field].as_str().unwrap().to_owned())
            .collect()
    }
}

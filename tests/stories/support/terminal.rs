//! Running a command at a real terminal, and answering what it asks.

use std::io::{BufReader, Read, Write};

use super::{Run, World};

impl World {
    /// Each answer is typed once the screen ends in its cue.
    pub fn at_terminal(&self, command: &str, answers: &[(&str, &str)]) -> Run {
        self.write(
            "../at-terminal",
            format!(". \"$HOME/prelude\"; tty > \"$HOME/tty\"\n{command}\n"),
        );
        let script = "exec timeout 120 script -qec 'sh \"$HOME/at-terminal\"' /dev/null";
        let mut child = self.command(script).spawn().unwrap();
        let mut keys = child.stdin.take().unwrap();
        let mut answers = answers.iter().peekable();
        let mut screen = Vec::new();
        for byte in BufReader::new(child.stdout.take().unwrap()).bytes() {
            screen.push(byte.unwrap());
            if let Some((cue, typed)) = answers.next_if(|(cue, _)| screen.ends_with(cue.as_bytes()))
            {
                // Gpg asks first, and then switches the echo off, which drops what was typed.
                if cue.contains("passphrase") {
                    self.ok(r#"await 'stty -a < "$(cat ~/tty)" | grep -qw -- -echo'"#);
                }
                write!(keys, "{typed}").unwrap();
            }
        }
        let out = String::from_utf8_lossy(&screen).replace("\r\n", "\n");
        assert_eq!(answers.next(), None, "it never asked for that:\n{out}");
        Run {
            script: command.to_owned(),
            code: child.wait().unwrap().code().unwrap_or(-1),
            out,
            err: String::new(),
        }
    }
}

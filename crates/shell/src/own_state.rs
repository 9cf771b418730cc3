//! Commands that end by changing their own shell, which no later command sees.

use crate::arguments::Arguments;
use crate::read_only::risk;
use crate::script::Call;
use crate::tree::{Node, Tree};
use crate::walk::glance_at;

/// How the commands start that change a shell, or open one for a person to type in.
const CHANGES: &str = ".,alias,cd,conda activate,conda deactivate,deactivate,mamba activate,\
    micromamba activate,module load,newgrp,nvm use,pipenv shell,poetry shell,popd,pushd,pyenv shell,\
    rbenv shell,rvm use,sdk use,set,shopt,source,trap,ulimit,umask,unalias,workon";
/// These only say how it went, so they make no use of a change.
const REMARKS: [&str; 7] = [":", "echo", "exit", "false", "printf", "pwd", "true"];
const SSH_VALUED: &str = "-b -c -F -i -J -l -o -p";

/// What a command is run for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Output,
    ExitCode,
    /// What it changes. To look around, as in `cd cache && ls`, is then no use of a change.
    Effect,
}

/// The last part of a script, if it changes the shell and nothing after it uses that.
pub fn unused_change(script: &str, purpose: Purpose) -> Option<String> {
    let tree = Tree::parse(script)?;
    let mut pending = vec![tree.root()];
    let mut prints_a_variable = false;
    while let Some(node) = pending.pop() {
        let text = node.text();
        match node.kind() {
            "comment" => {}
            "program" | "list" | "compound_statement" | "if_statement" | "else_clause" => {
                pending.extend(node.parts())
            }
            "redirected_statement" if !uses_a_file(text) => pending.extend(node.field("body")),
            "command" | "pipeline" | "test_command" if is_idle(node, purpose) => {
                prints_a_variable |= text.contains('$')
            }
            "variable_assignment" | "variable_assignments" => {
                return (!prints_a_variable).then(|| text.to_owned());
            }
            "declaration_command" | "unset_command" | "function_definition" => {
                return Some(text.to_owned());
            }
            "command" => return changes_shell(text).then(|| text.to_owned()),
            _ => return None,
        }
    }
    None
}

fn uses_a_file(text: &str) -> bool {
    let script = glance_at(text);
    let mut files = script.written.iter().chain(&script.read);
    text.contains("<<") || files.any(|file| !file.text.starts_with("/dev/"))
}

fn is_idle(node: Node, purpose: Purpose) -> bool {
    let text = node.text();
    match purpose {
        Purpose::Output => false,
        Purpose::ExitCode => REMARKS.contains(&node.text_of("name")) && !text.contains("$("),
        Purpose::Effect => text == "dirs" || (risk(text).is_none() && !changes_shell(text)),
    }
}

fn changes_shell(command: &str) -> bool {
    // As in `eval "$(ssh-agent)"`.
    if command.starts_with("eval ") && command.contains("$(") {
        return true;
    }
    let last = glance_at(command).calls.pop();
    last.is_some_and(|call| is_listed(&call) || opens_a_shell(&call))
}

/// `ulimit -n` and `umask` only print.
fn is_listed(call: &Call) -> bool {
    let words = Vec::from_iter(call.words.iter().map(|word| word.text.as_str()));
    let only_prints =
        matches!(call.program(), "alias" | "ulimit" | "umask") && call.operands().is_empty();
    !only_prints
        && CHANGES
            .split(',')
            .any(|start| words.starts_with(&Vec::from_iter(start.split(' '))))
}

/// With no input, such a shell ends at once, and with success.
fn opens_a_shell(call: &Call) -> bool {
    let words = call.arguments();
    match call.program() {
        "bash" | "sh" | "zsh" => {
            call.operands().is_empty() && call.parse("").has_only("-i -l --login")
        }
        "ssh" => {
            let ssh = Arguments::parse_leading(words, SSH_VALUED);
            ssh.operands.len() == 1 && ssh.has_only(&format!("{SSH_VALUED} -A -t"))
        }
        "su" => !call.parse("").has("-c --command"),
        "sudo" => Arguments::parse_leading(words, "-u").has("-i -s --login --shell"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::{Purpose, unused_change};

    #[test]
    fn a_change_that_nothing_uses_is_found() {
        for script in [
            "cd cache",
            "cd \"$(dirname x)\"",
            "mkdir -p cache && cd cache",
            "cd cache || exit 1",
            "cd cache && pwd",
            "cd cache && ls | wc -l",
            "cd cache; git status || true",
            "cd cache && echo \"now in $(pwd)\"",
            "cd cache 2>/dev/null; echo done # now there",
            "pushd cache > /dev/null",
            "if test -d cache; then cd cache; fi",
            "builtin cd cache",
            "export KUBECONFIG=staging",
            "export A=1; echo $A",
            "STAMP=$(date +%s)",
            "A=1 B=2",
            "unset AWS_PROFILE",
            "source .venv/bin/activate",
            ". ./staging.env",
            "eval \"$(ssh-agent)\"",
            "umask 077",
            "set -e",
            "greet() { echo hello; }",
            "conda activate staging",
            "sudo -i",
            "sudo su - postgres",
            "ssh -p 22 db-1",
        ] {
            assert!(unused_change(script, Purpose::Effect).is_some(), "{script}");
        }
    }

    #[test]
    fn a_change_that_the_command_itself_uses_is_fine() {
        for script in [
            "cd cache && rm -f *.json",
            "cd cache; ls | wc -l",
            "cd cache && echo done > marker",
            "(cd cache)",
            "(source deploy.sh)",
            "A=1 make",
            "n=$(wc -l < log); test $n = 3",
            "n=$(wc -l < log); echo $n",
            "ulimit -n",
            "ssh db-1 uptime",
            "ssh db-1 < script.sh",
            "bash < script.sh",
            "sudo -i systemctl restart api",
            "su postgres -c vacuumdb",
            "echo cd cache",
        ] {
            assert_eq!(unused_change(script, Purpose::ExitCode), None, "{script}");
        }
        assert_eq!(unused_change("cd cache && pwd", Purpose::Output), None);
    }
}

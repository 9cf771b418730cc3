//! Making bash notice a failure in any part of a pipe.
//!
//! `pipefail` alone is not enough. It fails `grep x log | wc -l` when there is nothing to count and
//! `yes | head` always, and it misses `test "$(cat missing | wc -l)" = 0`. So each part that feeds
//! another runs in a subshell that reports how it ended.

use std::path::Path;

use base::text::quote;

use crate::tree::{Node, Tree};
use crate::walk::glance_at;

/// The script as it is to run. Each part that fails adds its exit code to the file `failures`.
pub fn watched(script: &str, failures: &Path) -> String {
    let failures = quote(&failures.to_string_lossy());
    let prelude = format!(
        "shopt -s inherit_errexit 2>/dev/null || :; set -o pipefail; \
         _part_ended() {{ case $1 in 0 | 141 | $2) [ \"$3\" = last ] || exit 0; exit \"$1\";; esac; \
         [ \"$3\" = handled ] || echo \"$1\" >> {failures}; exit \"$1\"; }}; "
    );
    // Where the grammar cannot follow the script, `pipefail` judges it alone, and more strictly.
    let tree = Tree::parse(script).filter(Tree::is_sound);
    let mut insertions = tree.map_or(Vec::new(), |tree| insertions(tree.root()));
    insertions.sort_by_key(|(at, _)| *at);
    let (mut whole, mut done) = (prelude, 0);
    for (at, insertion) in insertions {
        whole += &script[done..at];
        whole += &insertion;
        done = at;
    }
    whole + &script[done..]
}

fn insertions(root: Node) -> Vec<(usize, String)> {
    let mut insertions = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        for (part, end) in feeding_parts(node) {
            let answer = answer_of(part.source_at(part.start_byte()..end));
            let handled = match is_handled(*node) {
                true => "handled",
                false if node.kind() == "command_substitution" => "last",
                false => "noted",
            };
            let opening =
                format!(" ( trap 'exit 0' PIPE; trap '_part_ended $? {answer} {handled}' EXIT; ");
            insertions.extend([(part.start_byte(), opening), (end, "\n) ".to_owned())]);
        }
        pending.extend(node.parts());
    }
    insertions
}

/// The parts of a pipe but for its last, or what `<(…)` runs. Each comes with the place where it ends.
fn feeding_parts(node: Node) -> Vec<(Node, usize)> {
    let text = node.text();
    match node.kind() {
        // The body of a here-document comes after the end of its part.
        _ if text.contains('\n') && text.contains("<<") => Vec::new(),
        "pipeline" => {
            let tokens = node.parts_and_punctuation();
            let feeding = tokens
                .windows(2)
                .filter(|pair| matches!(pair[1].kind(), "|" | "|&"));
            feeding
                .map(|pair| (last_command(pair[0]), pair[1].start_byte()))
                .collect()
        }
        "process_substitution" if text.starts_with('<') => Vec::from_iter(
            node.parts()
                .first()
                .map(|first| (*first, node.end_byte() - 1)),
        ),
        // Nothing else sees how the pipe in `test -z "$(a | b)"` ends.
        "command_substitution" => {
            let body = node
                .parts()
                .pop()
                .map(|last| last.field("body").unwrap_or(last));
            let pipe = body.filter(|body| body.kind() == "pipeline");
            Vec::from_iter(pipe.and_then(|pipe| Some((pipe.parts().pop()?, pipe.end_byte()))))
        }
        _ => Vec::new(),
    }
}

/// In `cd a && b 2>&1 | c`, the grammar takes all before the bar for one part, and bash only `b 2>&1`.
fn last_command(mut part: Node) -> Node {
    loop {
        let inner = match part.kind() {
            "redirected_statement" => part.field("body"),
            "list" | "pipeline" | "negated_command" => part.parts().pop(),
            _ => None,
        };
        match inner {
            Some(inner) if inner.start_byte() > part.start_byte() || is_composite(inner.kind()) => {
                part = inner
            }
            _ => return part,
        }
    }
}

fn is_composite(kind: &str) -> bool {
    matches!(
        kind,
        "redirected_statement" | "list" | "pipeline" | "negated_command"
    )
}

/// Whether `||` follows the pipe, by which its author has said what a failure leads to.
fn is_handled(mut pipe: tree_sitter::Node) -> bool {
    while let Some(outer) = pipe.parent().filter(|outer| is_composite(outer.kind())) {
        match pipe.next_sibling().map(|next| next.kind()) {
            Some("||") => return true,
            Some("&&") => return false,
            _ => pipe = outer,
        }
    }
    false
}

/// The exit code, other than 0, that is an answer from a part's last program and no failure.
fn answer_of(part: &str) -> u8 {
    let Some(last) = glance_at(part).calls.pop() else {
        return 0;
    };
    match last.program() {
        // Nothing was found.
        "ag" | "egrep" | "fgrep" | "grep" | "lsof" | "pgrep" | "pidof" | "rg" | "zgrep" => 1,
        "git" if last.subcommand() == "grep" => 1,
        // The reader had read enough. Most programs end with 141 then.
        "curl" => 23,
        _ => 0,
    }
}

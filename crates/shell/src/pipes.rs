//! Making bash notice a failure in any part of a pipe.
//!
//! `pipefail` alone is not enough. It fails `grep x log | wc -l` when there is nothing to count and
//! `yes | head` always, and it misses `test "$(cat missing | wc -l)" = 0`. So each part that feeds
//! another runs in a subshell that reports how it ended.

use std::path::Path;

use tree_sitter::Node;

use super::walk::{self, children, text_of};
use base::text::quote;

/// Programs for which an exit code other than 0 is an answer, and that code.
const ANSWERS: [(&str, u8); 2] = [
    // Nothing was found.
    ("ag egrep fgrep grep lsof pgrep pidof rg zgrep", 1),
    // The reader had read enough. Most programs end with 141 then.
    ("curl", 23),
];

/// The script as it is to run. Each part that fails adds its exit code to the file `failures`.
pub fn watched(script: &str, failures: &Path) -> String {
    let failures = quote(&failures.to_string_lossy());
    let prelude = format!(
        "shopt -s inherit_errexit 2>/dev/null || :; set -o pipefail; \
         _part_ended() {{ case $1 in 0 | 141 | $2) [ \"$3\" = last ] || exit 0; exit \"$1\";; esac; \
         [ \"$3\" = handled ] || echo \"$1\" >> {failures}; exit \"$1\"; }}; "
    );
    // Where the grammar cannot follow the script, `pipefail` judges it alone, and more strictly.
    let tree = walk::parse(script)
        .ok()
        .filter(|tree| !tree.root_node().has_error());
    let mut insertions = tree.map_or(Vec::new(), |tree| insertions(tree.root_node(), script));
    insertions.sort_by_key(|(at, _)| *at);
    let (mut whole, mut done) = (prelude, 0);
    for (at, insertion) in insertions {
        whole += &script[done..at];
        whole += &insertion;
        done = at;
    }
    whole + &script[done..]
}

fn insertions(root: Node, script: &str) -> Vec<(usize, String)> {
    let mut insertions = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        for (part, end) in feeding_parts(node, script) {
            let answer = answer_of(script.get(part.start_byte()..end).unwrap_or_default());
            let handled = match is_handled(node) {
                true => "handled",
                false if node.kind() == "command_substitution" => "last",
                false => "noted",
            };
            let opening =
                format!(" ( trap 'exit 0' PIPE; trap '_part_ended $? {answer} {handled}' EXIT; ");
            insertions.extend([(part.start_byte(), opening), (end, "\n) ".to_owned())]);
        }
        pending.extend(children(node));
    }
    insertions
}

/// The parts of a pipe but for its last, or what `<(…)` runs. Each comes with the place where it ends.
fn feeding_parts<'a>(node: Node<'a>, script: &str) -> Vec<(Node<'a>, usize)> {
    // The body of a here-document comes after the end of its part.
    let has_document = text_of(node, script).contains('\n') && text_of(node, script).contains("<<");
    match node.kind() {
        _ if has_document => Vec::new(),
        "pipeline" => {
            let mut cursor = node.walk();
            let bars = node
                .children(&mut cursor)
                .filter(|child| matches!(child.kind(), "|" | "|&"));
            bars.filter_map(|bar| Some((last_command(bar.prev_sibling()?), bar.start_byte())))
                .collect()
        }
        "process_substitution" if text_of(node, script).starts_with('<') => Vec::from_iter(
            node.named_child(0)
                .map(|first| (first, node.end_byte() - 1)),
        ),
        // Nothing else sees how the pipe in `test -z "$(a | b)"` ends.
        "command_substitution" => {
            let statement = children(node).pop();
            let body = statement.map(|last| last.child_by_field_name("body").unwrap_or(last));
            let pipe = body.filter(|body| body.kind() == "pipeline");
            Vec::from_iter(pipe.and_then(|pipe| Some((children(pipe).pop()?, pipe.end_byte()))))
        }
        _ => Vec::new(),
    }
}

/// In `cd a && b 2>&1 | c`, the grammar takes all before the bar for one part, and bash only `b 2>&1`.
fn last_command(mut part: Node) -> Node {
    loop {
        let inner = match part.kind() {
            "redirected_statement" => part.child_by_field_name("body"),
            "list" | "pipeline" | "negated_command" => children(part).pop(),
            _ => None,
        };
        match inner {
            Some(inner) if inner.start_byte() > part.start_byte() || is_composite(inner) => {
                part = inner
            }
            _ => return part,
        }
    }
}

fn is_composite(node: Node) -> bool {
    matches!(
        node.kind(),
        "redirected_statement" | "list" | "pipeline" | "negated_command"
    )
}

/// Whether `||` follows the pipe, by which its author has said what a failure leads to.
fn is_handled(mut pipe: Node) -> bool {
    while let Some(outer) = pipe.parent().filter(|outer| is_composite(*outer)) {
        match pipe.next_sibling().map(|next| next.kind()) {
            Some("||") => return true,
            Some("&&") => return false,
            _ => pipe = outer,
        }
    }
    false
}

fn answer_of(part: &str) -> u8 {
    let calls = super::analyse(part, ".", &[]).map_or(Vec::new(), |script| script.calls);
    let Some(last) = calls.last() else { return 0 };
    let is_git_grep = last.program() == "git"
        && last
            .arguments()
            .first()
            .is_some_and(|word| word.text == "grep");
    let program = if is_git_grep { "grep" } else { last.program() };
    let known = ANSWERS
        .iter()
        .find(|(programs, _)| programs.split(' ').any(|name| name == program));
    known.map_or(0, |(_, code)| *code)
}

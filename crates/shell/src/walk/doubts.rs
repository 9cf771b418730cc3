//! Syntax in which the grammar and bash may disagree about what runs.

use crate::tree::Node;

pub fn is_doubtful(root: Node, source: &str) -> bool {
    if source.contains("\\\n")
        || source.contains(|c: char| c.is_control() && c != '\n' && c != '\t')
    {
        return true;
    }
    // Each node, and whether it is part of a `[ ]` test, where `>` is a redirection.
    let mut pending = vec![(root, false)];
    while let Some((node, in_test)) = pending.pop() {
        if is_doubtful_itself(node, in_test) {
            return true;
        }
        let in_test = match node.kind() {
            "test_command" => !node.text().starts_with("[[") && !node.text().starts_with("(("),
            kind => in_test && kind.ends_with("_expression"),
        };
        pending.extend(node.parts().into_iter().map(|part| (part, in_test)));
    }
    false
}

fn is_doubtful_itself(node: Node, in_test: bool) -> bool {
    let text = node.text();
    match node.kind() {
        "function_definition" | "declaration_command" | "heredoc_redirect" => true,
        "comment" => text.contains([';', '&', '|', '$', '`', '<', '>', '(']),
        "command_substitution" => text.starts_with('`') && text.contains('\\'),
        "expansion" => text.contains(['`', '(', '@', '!', '=']),
        "binary_expression" => {
            let operator = node.field("operator");
            in_test && operator.is_some_and(|operator| operator.kind().contains(['>', '|', '&']))
        }
        // In arithmetic and after -v, bash runs a substitution in a subscript, even a quoted one.
        "test_operator" => text == "-v",
        "raw_string" => text
            .split_once('[')
            .is_some_and(|(_, rest)| substitutes(rest)),
        _ => node.child_count() == 0 && substitutes(text),
    }
}

fn substitutes(text: &str) -> bool {
    text.contains('`') || text.contains("$(")
}

//! Syntax in which the grammar and bash may disagree about what runs.

use tree_sitter::Node;

use crate::walk::{children, text_of};

pub fn is_doubtful(root: Node, source: &str) -> bool {
    if source.contains("\\\n")
        || source.contains(|c: char| c.is_control() && c != '\n' && c != '\t')
    {
        return true;
    }
    // Each node, and whether it is part of a `[ ]` test, where `>` is a redirection.
    let mut pending = vec![(root, false)];
    while let Some((node, in_test)) = pending.pop() {
        let text = text_of(node, source);
        let doubtful = match node.kind() {
            "function_definition" | "declaration_command" | "heredoc_redirect" => true,
            "comment" => text.contains([';', '&', '|', '$', '`', '<', '>', '(']),
            "command_substitution" => text.starts_with('`') && text.contains('\\'),
            "expansion" => text.contains(['`', '(', '@', '!', '=']),
            "binary_expression" => {
                in_test
                    && node
                        .child_by_field_name("operator")
                        .is_some_and(|it| it.kind().contains(['>', '|', '&']))
            }
            // In arithmetic and after -v, bash runs a substitution in a subscript, even a quoted one.
            "test_operator" => text == "-v",
            "raw_string" => text
                .split_once('[')
                .is_some_and(|(_, subscript)| subscript.contains('`') || subscript.contains("$(")),
            _ => node.child_count() == 0 && (text.contains('`') || text.contains("$(")),
        };
        if doubtful {
            return true;
        }
        let in_test = match node.kind() {
            "test_command" => !text.starts_with("[[") && !text.starts_with("(("),
            kind => in_test && kind.ends_with("_expression"),
        };
        pending.extend(children(node).into_iter().map(|child| (child, in_test)));
    }
    false
}

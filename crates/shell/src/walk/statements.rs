//! Following a script's syntax: lists, pipes, loops, assignments and redirections.

use std::mem::take;
use std::rc::Rc;

use base::error::Result;

use super::doubts::is_doubtful;
use super::walker::Walker;
use crate::tree::{Node, Tree, too_much};
use crate::word::Word;

/// What the grammar hangs on a redirection, though it belongs to the command before it.
#[derive(Default)]
struct Trailing {
    arguments: Vec<Word>,
    /// The words on standard input, where the text tells them.
    input: Vec<Word>,
}

impl Trailing {
    fn only(input: Vec<Word>) -> Self {
        let arguments = Vec::new();
        Self { arguments, input }
    }
}

impl Walker {
    /// Follows a whole script, or the text that `eval` or `sh -c` is given.
    pub fn source(&mut self, source: &str) -> Result<()> {
        let tree = Tree::parse_by(source, self.deadline);
        let tree = tree.ok_or_else(|| too_much("takes too long to parse"))?;
        self.script.garbled |=
            !tree.is_sound() || (!self.guesses && is_doubtful(tree.root(), source));
        self.visit(tree.root())
    }

    /// Follows all that would run in a node.
    pub fn visit(&mut self, node: Node) -> Result<()> {
        self.statement(node, Trailing::default())
    }

    fn statement(&mut self, node: Node, trailing: Trailing) -> Result<()> {
        self.nested(|walker| match node.kind() {
            "command" => walker.command(node, trailing),
            "redirected_statement" => walker.redirected(node, trailing),
            "file_redirect" => walker.redirect(node),
            "variable_assignment" => walker.assignment(node),
            "pipeline" => walker.pipeline(&node.parts(), trailing),
            "list" => walker.sequence(flattened(node), trailing),
            "subshell"
            | "command_substitution"
            | "process_substitution"
            | "function_definition" => {
                walker.in_subshell(|walker| walker.sequence(node.parts(), trailing))
            }
            "for_statement" => {
                let values = walker.expand_all(&node.fields("value"))?;
                walker.set(node.text_of("variable"), values);
                walker.sequence(node.fields("body"), trailing)
            }
            "while_statement" => {
                walker.sequence(node.fields("condition"), Trailing::only(trailing.input))?;
                walker.sequence(node.fields("body"), Trailing::default())
            }
            _ => walker.sequence(node.parts(), trailing),
        })
    }

    fn sequence(&mut self, mut nodes: Vec<Node>, trailing: Trailing) -> Result<()> {
        nodes.retain(|node| node.is_named() && node.kind() != "comment");
        let Some(last) = nodes.pop() else {
            return Ok(());
        };
        for node in nodes {
            self.visit(node)?;
        }
        self.statement(last, trailing)
    }

    fn pipeline(&mut self, stages: &[Node], mut trailing: Trailing) -> Result<()> {
        for (number, stage) in stages.iter().enumerate() {
            let mut own = Trailing::only(match number {
                0 => take(&mut trailing.input),
                _ => take(&mut self.output),
            });
            if number + 1 == stages.len() {
                own.arguments = take(&mut trailing.arguments);
            }
            self.in_subshell(|walker| walker.statement(*stage, own))?;
        }
        Ok(())
    }

    fn assignment(&mut self, node: Node) -> Result<()> {
        let mut values = self.expand_all(&node.fields("value"))?;
        if values.is_empty() {
            values.push(Word::default());
        }
        self.set(node.text_of("name"), values);
        Ok(())
    }

    fn command(&mut self, node: Node, mut trailing: Trailing) -> Result<()> {
        let redirects = node.fields("redirect");
        self.gather(&redirects, &mut trailing)?;
        let mut words =
            self.expand_all(&[node.fields("name"), node.fields("argument")].concat())?;
        words.extend(trailing.arguments);
        let outer = Rc::clone(&self.scope.variables);
        let mut assigns = false;
        for part in node.parts() {
            match part.kind() {
                "variable_assignment" => {
                    self.assignment(part)?;
                    assigns = true;
                }
                "subshell" | "ERROR" => self.visit(part)?,
                _ => {}
            }
        }
        for redirect in redirects {
            self.redirect(redirect)?;
        }
        let reads = words.first().is_some_and(|word| word.text == "read");
        self.call(words, trailing.input)?;
        // `A=1 make` sets A for one command, but what `IFS= read line` reads must stay.
        if assigns && !reads {
            self.scope.variables = outer;
        }
        Ok(())
    }

    /// The grammar attaches the redirection in `cd a && b > c` to the whole list, so the body goes first.
    fn redirected(&mut self, node: Node, mut trailing: Trailing) -> Result<()> {
        let body = node.field("body");
        let mut redirects = node.parts();
        redirects.retain(|part| body.is_none_or(|body| body.id() != part.id()));
        self.gather(&redirects, &mut trailing)?;
        self.sequence(Vec::from_iter(body), trailing)?;
        redirects
            .into_iter()
            .try_for_each(|redirect| self.redirect(redirect))
    }

    /// Takes from redirections what belongs to their command, such as the `b` in `rm a > log b`.
    fn gather(&mut self, redirects: &[Node], trailing: &mut Trailing) -> Result<()> {
        for redirect in redirects {
            let arguments = match redirect.kind() {
                "herestring_redirect" => {
                    trailing.input = self.expand_all(&redirect.parts())?;
                    continue;
                }
                "heredoc_redirect" => {
                    let bodies = redirect
                        .parts()
                        .into_iter()
                        .filter(|part| part.kind() == "heredoc_body");
                    trailing.input = bodies.map(|body| Word::new(body.text())).collect();
                    redirect.fields("argument")
                }
                _ => redirect.fields("destination").into_iter().skip(1).collect(),
            };
            trailing.arguments.extend(self.expand_all(&arguments)?);
            self.gather(&redirect.fields("redirect"), trailing)?;
        }
        Ok(())
    }

    fn redirect(&mut self, node: Node) -> Result<()> {
        match (node.kind(), node.field("destination")) {
            ("file_redirect", Some(destination)) => self.open(node, destination),
            ("file_redirect" | "herestring_redirect", _) => Ok(()),
            // The rest of a here-document's first line, and the substitutions in its body.
            _ => node
                .parts()
                .into_iter()
                .try_for_each(|part| match part.kind() {
                    "pipeline" => self.statement(part, Trailing::only(self.output.clone())),
                    _ => self.visit(part),
                }),
        }
    }

    /// Notes the file that a redirection reads or writes.
    fn open(&mut self, redirect: Node, destination: Node) -> Result<()> {
        let operator = redirect.source_at(redirect.start_byte()..destination.start_byte());
        let printed = take(&mut self.output);
        let mut files = self.expand(destination)?;
        self.output = printed;
        // `2>&1` and `>&-` name a descriptor, and `>&log` a file.
        if operator.trim_end().ends_with('&') {
            files.retain(|file| !file.text.chars().all(|c| c.is_ascii_digit() || c == '-'));
        }
        let list = match operator.contains('>') {
            true => &mut self.script.written,
            false => &mut self.script.read,
        };
        list.extend(files.iter().map(|file| file.in_folder(&self.scope.folder)));
        Ok(())
    }
}

/// `a && b && c` nests to the left, as deep as it is long, and must not count as nesting.
fn flattened(list: Node) -> Vec<Node> {
    let mut parts = vec![list];
    while let Some(list) = parts.pop_if(|last| last.kind() == "list") {
        parts.extend(list.parts().into_iter().rev());
    }
    parts.reverse();
    parts
}

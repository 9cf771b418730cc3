//! Following a parsed script: its folder, its variables, and every command in it.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::Instant;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::read_only::syntax::is_doubtful;
use super::{Script, Word, too_much};
use base::error::Result;
use base::limits;

/// What a subshell copies and does not hand back.
#[derive(Clone)]
pub(super) struct Scope {
    pub folder: String,
    pub earlier_folders: Vec<String>,
    /// A loop variable has all of its values at once.
    pub variables: Rc<HashMap<String, Vec<Word>>>,
}

/// What the grammar hangs on a redirection, though it belongs to the command before it.
#[derive(Default)]
pub(super) struct Trailing {
    pub arguments: Vec<Word>,
    /// The words on standard input, where the text tells them.
    pub input: Vec<Word>,
}

/// Goes through a parsed command line in the order in which a shell would run it.
pub(super) struct Walker {
    pub script: Script,
    pub scope: Scope,
    /// The words that the last command printed, where its text tells them.
    pub output: Vec<Word>,
    /// Whether variables and substitutions get their likely values. A guess may find a write, but never rules one out.
    pub guesses: bool,
    depth: usize,
    deadline: Instant,
}

pub(super) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn fields<'a>(node: Node<'a>, name: &str) -> Vec<Node<'a>> {
    node.children_by_field_name(name, &mut node.walk())
        .collect()
}

pub(super) fn text_of<'a>(node: Node, source: &'a str) -> &'a str {
    source.get(node.byte_range()).unwrap_or_default()
}

pub(super) fn parse(source: &str) -> Result<Tree> {
    parse_by(source, Instant::now() + limits::SHELL_DEADLINE)
}

fn parse_by(source: &str, deadline: Instant) -> Result<Tree> {
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .map_err(|_| too_much("has no grammar"))?;
    let mut in_time = |_: &ParseState| {
        if Instant::now() < deadline {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    let mut read = |at: usize, _| source.as_bytes().get(at..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, None, Some(options));
    tree.ok_or_else(|| too_much("takes too long to parse"))
}

impl Walker {
    pub fn new(folder: &str, known: &[(&str, String)]) -> Self {
        let variables = known
            .iter()
            .map(|(name, value)| ((*name).to_owned(), vec![Word::new(value)]))
            .collect();
        let scope = Scope {
            folder: folder.to_owned(),
            earlier_folders: Vec::new(),
            variables: Rc::new(variables),
        };
        let deadline = Instant::now() + limits::SHELL_DEADLINE;
        Self {
            script: Script::default(),
            scope,
            output: Vec::new(),
            guesses: true,
            depth: 0,
            deadline,
        }
    }

    pub fn finish(mut self, command: &str) -> Result<Script> {
        if command.len() > limits::COMMAND_BYTES {
            return Err(too_much(&format!(
                "is over the limit of {}",
                limits::describe(limits::COMMAND_BYTES)
            )));
        }
        self.source(command).map(|()| self.script)
    }

    pub fn source(&mut self, source: &str) -> Result<()> {
        let tree = parse_by(source, self.deadline)?;
        self.script.garbled |= tree.root_node().has_error()
            || (!self.guesses && is_doubtful(tree.root_node(), source));
        self.statement(tree.root_node(), source, Trailing::default())
    }

    /// Runs a step that may nest, within the limits.
    pub fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::SHELL_DEPTH {
            return Err(too_much(&format!(
                "nests more than {} deep",
                limits::SHELL_DEPTH
            )));
        }
        if Instant::now() > self.deadline {
            return Err(too_much("takes too long to follow"));
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    pub fn in_subshell(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = self.scope.clone();
        step(self).map(|()| self.scope = outer)
    }

    pub fn set(&mut self, name: &str, values: Vec<Word>) {
        let first = values
            .first()
            .map(|word| word.text.clone())
            .unwrap_or_default();
        self.script.variables.push((name.to_owned(), first));
        Rc::make_mut(&mut self.scope.variables).insert(name.to_owned(), values);
    }

    pub fn statement(&mut self, node: Node, source: &str, trailing: Trailing) -> Result<()> {
        self.nested(|walker| match node.kind() {
            "command" => walker.command(node, source, trailing),
            "redirected_statement" => walker.redirected(node, source, trailing),
            "file_redirect" => walker.redirect(node, source),
            "variable_assignment" => walker
                .assignment(node, source)
                .map(|(name, values)| walker.set(name, values)),
            "pipeline" => walker.pipeline(&children(node), source, trailing),
            "subshell"
            | "command_substitution"
            | "process_substitution"
            | "function_definition" => {
                walker.in_subshell(|walker| walker.sequence(&children(node), source, trailing))
            }
            "for_statement" => {
                let values = walker.expand_all(&fields(node, "value"), source)?;
                let name = node
                    .child_by_field_name("variable")
                    .map_or("", |name| text_of(name, source));
                walker.set(name, values);
                walker.sequence(&fields(node, "body"), source, trailing)
            }
            "list" => {
                // `a && b && c` nests to the left, as deep as it is long.
                let mut parts = vec![node];
                while let Some(list) = parts.pop_if(|last| last.kind() == "list") {
                    parts.extend(children(list).into_iter().rev());
                }
                parts.reverse();
                walker.sequence(&parts, source, trailing)
            }
            "while_statement" => {
                let input = Trailing {
                    arguments: Vec::new(),
                    input: trailing.input,
                };
                walker.sequence(&fields(node, "condition"), source, input)?;
                walker.sequence(&fields(node, "body"), source, Trailing::default())
            }
            _ => walker.sequence(&children(node), source, trailing),
        })
    }

    fn sequence(&mut self, nodes: &[Node], source: &str, trailing: Trailing) -> Result<()> {
        let nodes: Vec<_> = nodes
            .iter()
            .filter(|node| node.is_named() && node.kind() != "comment")
            .collect();
        let Some((last, earlier)) = nodes.split_last() else {
            return Ok(());
        };
        for node in earlier {
            self.statement(**node, source, Trailing::default())?;
        }
        self.statement(**last, source, trailing)
    }

    fn pipeline(&mut self, stages: &[Node], source: &str, mut trailing: Trailing) -> Result<()> {
        for (number, stage) in stages.iter().enumerate() {
            let is_last = number + 1 == stages.len();
            let arguments = if is_last {
                std::mem::take(&mut trailing.arguments)
            } else {
                Vec::new()
            };
            let input = std::mem::take(if number == 0 {
                &mut trailing.input
            } else {
                &mut self.output
            });
            self.in_subshell(|walker| {
                walker.statement(*stage, source, Trailing { arguments, input })
            })?;
        }
        Ok(())
    }

    fn assignment<'a>(&mut self, node: Node, source: &'a str) -> Result<(&'a str, Vec<Word>)> {
        let name = node
            .child_by_field_name("name")
            .map_or("", |name| text_of(name, source));
        let values = self.expand_all(&fields(node, "value"), source)?;
        Ok((
            name,
            if values.is_empty() {
                vec![Word::default()]
            } else {
                values
            },
        ))
    }

    fn command(&mut self, node: Node, source: &str, mut trailing: Trailing) -> Result<()> {
        let redirects = fields(node, "redirect");
        self.gather(&redirects, source, &mut trailing)?;
        let mut words = self.expand_all(
            &[fields(node, "name"), fields(node, "argument")].concat(),
            source,
        )?;
        words.extend(trailing.arguments);
        let outer = Rc::clone(&self.scope.variables);
        let mut assigned = false;
        for child in children(node) {
            match child.kind() {
                "variable_assignment" => {
                    self.assignment(child, source)
                        .map(|(name, values)| self.set(name, values))?;
                    assigned = true;
                }
                "subshell" | "ERROR" => self.statement(child, source, Trailing::default())?,
                _ => {}
            }
        }
        for redirect in redirects {
            self.redirect(redirect, source)?;
        }
        let reads = words.first().is_some_and(|word| word.text == "read");
        self.call(words, trailing.input)?;
        if assigned && !reads {
            self.scope.variables = outer;
        }
        Ok(())
    }

    /// The grammar attaches the redirection in `cd a && b > c` to the whole list, so the body goes first.
    fn redirected(&mut self, node: Node, source: &str, mut trailing: Trailing) -> Result<()> {
        let body = node.child_by_field_name("body");
        let redirects: Vec<_> = children(node)
            .into_iter()
            .filter(|child| Some(*child) != body)
            .collect();
        self.gather(&redirects, source, &mut trailing)?;
        self.sequence(body.as_slice(), source, trailing)?;
        redirects
            .into_iter()
            .try_for_each(|redirect| self.redirect(redirect, source))
    }

    fn gather(&mut self, redirects: &[Node], source: &str, trailing: &mut Trailing) -> Result<()> {
        for redirect in redirects {
            match redirect.kind() {
                "herestring_redirect" => {
                    trailing.input = self.expand_all(&children(*redirect), source)?
                }
                "heredoc_redirect" => {
                    trailing
                        .arguments
                        .extend(self.expand_all(&fields(*redirect, "argument"), source)?);
                    let bodies = children(*redirect)
                        .into_iter()
                        .filter(|child| child.kind() == "heredoc_body");
                    trailing.input = bodies
                        .map(|body| Word::new(text_of(body, source)))
                        .collect();
                    self.gather(&fields(*redirect, "redirect"), source, trailing)?;
                }
                _ => {
                    let destinations = fields(*redirect, "destination");
                    trailing.arguments.extend(
                        self.expand_all(destinations.get(1..).unwrap_or_default(), source)?,
                    );
                }
            }
        }
        Ok(())
    }

    fn redirect(&mut self, node: Node, source: &str) -> Result<()> {
        match node.kind() {
            "herestring_redirect" => return Ok(()),
            "file_redirect" => {}
            // The rest of a here-document's first line, and the substitutions in its body.
            _ => {
                for child in children(node) {
                    let piped = if child.kind() == "pipeline" {
                        self.output.clone()
                    } else {
                        Vec::new()
                    };
                    self.statement(
                        child,
                        source,
                        Trailing {
                            arguments: Vec::new(),
                            input: piped,
                        },
                    )?;
                }
                return Ok(());
            }
        }
        let Some(destination) = node.child_by_field_name("destination") else {
            return Ok(());
        };
        let operator = source
            .get(node.start_byte()..destination.start_byte())
            .unwrap_or_default()
            .trim_end();
        let printed = std::mem::take(&mut self.output);
        for target in self.expand(destination, source)? {
            let is_descriptor = operator.ends_with('&')
                && target.text.chars().all(|c| c.is_ascii_digit() || c == '-');
            let list = if operator.contains('>') {
                &mut self.script.written
            } else {
                &mut self.script.read
            };
            list.extend((!is_descriptor).then(|| target.in_folder(&self.scope.folder)));
        }
        self.output = printed;
        Ok(())
    }
}

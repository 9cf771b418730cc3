//! Parsing bash, within a deadline.

use std::ops::{ControlFlow, Deref, Range};
use std::time::Instant;

use base::error::Error;
use base::limits;
use tree_sitter::{ParseOptions, ParseState, Parser};

/// A parsed script.
pub struct Tree<'a> {
    tree: tree_sitter::Tree,
    source: &'a str,
}

/// One of the grammar's nodes, which knows its own text.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    node: tree_sitter::Node<'a>,
    source: &'a str,
}

/// The refusal of a command that is past a limit.
pub fn too_much(why: &str) -> Error {
    Error::refused(format!("this command {why}, so it cannot be checked"))
        .help("split it into smaller commands")
}

impl<'a> Tree<'a> {
    /// `None` if it takes too long.
    pub fn parse(source: &'a str) -> Option<Self> {
        Self::parse_by(source, Instant::now() + limits::SHELL_DEADLINE)
    }

    pub fn parse_by(source: &'a str, deadline: Instant) -> Option<Self> {
        let mut parser = Parser::new();
        // The grammar is built in, so it always fits.
        parser
            .set_language(&tree_sitter_bash::LANGUAGE.into())
            .ok()?;
        let mut in_time = |_: &ParseState| match Instant::now() < deadline {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let tree = parser.parse_with_options(
            &mut |at, _| source.as_bytes().get(at..).unwrap_or(&[]),
            None,
            Some(ParseOptions::new().progress_callback(&mut in_time)),
        )?;
        Some(Self { tree, source })
    }

    pub fn root(&self) -> Node<'_> {
        Node {
            node: self.tree.root_node(),
            source: self.source,
        }
    }

    /// Whether the grammar could follow all of it.
    pub fn is_sound(&self) -> bool {
        !self.root().has_error()
    }
}

impl<'a> Node<'a> {
    pub fn text(self) -> &'a str {
        self.source_at(self.byte_range())
    }

    /// Any part of the script that the node is in.
    pub fn source_at(self, range: Range<usize>) -> &'a str {
        self.source.get(range).unwrap_or("")
    }

    /// The children, without keywords and punctuation.
    pub fn parts(self) -> Vec<Self> {
        self.wrap_all(self.named_children(&mut self.walk()))
    }

    pub fn parts_and_punctuation(self) -> Vec<Self> {
        self.wrap_all(self.children(&mut self.walk()))
    }

    pub fn fields(self, name: &str) -> Vec<Self> {
        self.wrap_all(self.children_by_field_name(name, &mut self.walk()))
    }

    pub fn field(self, name: &str) -> Option<Self> {
        let node = self.node.child_by_field_name(name)?;
        Some(Self { node, ..self })
    }

    /// The text of a field, or the empty string.
    pub fn text_of(self, name: &str) -> &'a str {
        self.field(name).map_or("", Self::text)
    }

    fn wrap_all(self, nodes: impl Iterator<Item = tree_sitter::Node<'a>>) -> Vec<Self> {
        nodes.map(|node| Self { node, ..self }).collect()
    }
}

impl<'a> Deref for Node<'a> {
    type Target = tree_sitter::Node<'a>;

    fn deref(&self) -> &Self::Target {
        &self.node
    }
}

//! What is known at one point of a script, and the limits on following it.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Instant;

use base::error::Result;
use base::limits;

use crate::script::Script;
use crate::tree::too_much;
use crate::word::Word;

/// What a subshell copies and does not hand back.
#[derive(Clone)]
pub struct Scope {
    pub folder: String,
    pub earlier_folders: Vec<String>,
    /// A loop variable has all of its values at once.
    pub variables: Rc<HashMap<String, Vec<Word>>>,
}

/// Goes through a script, and gathers what it does.
pub struct Walker {
    pub script: Script,
    pub scope: Scope,
    /// The words that the last command printed, where its text tells them.
    pub output: Vec<Word>,
    /// Whether variables and substitutions get their likely values. A guess may find a write, but never rules one out.
    pub guesses: bool,
    pub deadline: Instant,
    depth: usize,
}

impl Walker {
    pub fn new(folder: &str, known: &[(&str, String)]) -> Self {
        let variables = known
            .iter()
            .map(|(name, value)| (name.to_string(), vec![Word::new(value)]));
        Self {
            script: Script::default(),
            scope: Scope {
                folder: folder.to_owned(),
                earlier_folders: Vec::new(),
                variables: Rc::new(variables.collect()),
            },
            output: Vec::new(),
            guesses: true,
            deadline: Instant::now() + limits::SHELL_DEADLINE,
            depth: 0,
        }
    }

    /// Runs a step that may nest, within the limits.
    pub fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let deepest = limits::SHELL_DEPTH;
        if self.depth >= deepest {
            return Err(too_much(&format!("nests more than {deepest} deep")));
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
        step(self)?;
        self.scope = outer;
        Ok(())
    }

    pub fn set(&mut self, name: &str, values: Vec<Word>) {
        let first = values.first().map_or("", |word| &word.text);
        self.script
            .variables
            .push((name.to_owned(), first.to_owned()));
        Rc::make_mut(&mut self.scope.variables).insert(name.to_owned(), values);
    }

    /// A variable's values, if they are known.
    pub fn get(&self, name: &str) -> Option<&[Word]> {
        self.scope.variables.get(name).map(Vec::as_slice)
    }
}

//! Checking the claims of a rationale against the work tree. Files are only read: nothing is
//! imported, collected or run.

use std::collections::HashMap;
use std::path::PathBuf;

use base::limits;
use checkout::Project;
use format::claims::{self, Claimed};
use serde::Serialize;
use system::{disk, real_path};
use tree_sitter::{Node, Parser};

/// An import of one of these would get Python's own module, whatever the repository holds.
const BUILT_IN: [&str; 7] = [
    "os",
    "sys",
    "subprocess",
    "importlib",
    "builtins",
    "__builtins__",
    "__main__",
];

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Holds,
    Fails,
    /// Nothing speaks against it, and it cannot be shown to hold.
    Unproven,
}

/// A claim, and what became of it.
#[derive(Serialize)]
pub struct CheckedClaim {
    pub kind: String,
    pub arguments: String,
    pub outcome: Outcome,
    /// Why, unless it holds.
    pub why: Option<String>,
}

/// Why a claim is false.
type Checked<T = ()> = Result<T, String>;

/// Each class and function of a Python file, by its path of names, and whether it is a function.
type Definitions = Vec<(Vec<String>, bool)>;

struct Checker<'a> {
    project: &'a Project,
    parsed: HashMap<String, Checked<Definitions>>,
}

/// Checks each claim in a rationale.
pub fn check(project: &Project, prose: &str) -> Vec<CheckedClaim> {
    let mut checker = Checker {
        project,
        parsed: HashMap::new(),
    };
    let check = |(index, Claimed { kind, arguments })| {
        let (outcome, why) = if index >= limits::CLAIMS {
            let why = format!("only the first {} are checked", limits::CLAIMS);
            (Outcome::Unproven, Some(why))
        } else if let Err(why) = checker.check(&kind, &arguments) {
            (Outcome::Fails, Some(why))
        } else if kind == "test_passes" {
            let why = "the test exists, and was not run";
            (Outcome::Unproven, Some(why.to_owned()))
        } else {
            (Outcome::Holds, None)
        };
        CheckedClaim {
            kind,
            arguments,
            outcome,
            why,
        }
    };
    claims::find(prose)
        .into_iter()
        .enumerate()
        .map(check)
        .collect()
}

fn require(holds: bool, why_not: &str) -> Checked {
    if holds {
        Ok(())
    } else {
        Err(why_not.to_owned())
    }
}

impl Checker<'_> {
    fn check(&mut self, kind: &str, arguments: &str) -> Checked {
        match kind {
            "path_exists" => self.path(arguments).map(drop),
            "function_exists" => self.function_exists(arguments),
            "sha_exists" => self.sha_exists(arguments),
            "test_passes" => self.test_exists(arguments),
            "line_range" => self.line_range(arguments),
            "import_resolves" => self.import_resolves(arguments),
            _ => Err("there is no such kind of claim".to_owned()),
        }
    }

    fn path(&self, given: &str) -> Checked<PathBuf> {
        require(!given.is_empty(), "it names no path")?;
        let root = &self.project.site.root;
        let path = real_path(&root.join(given));
        require(path.starts_with(root), "it lies outside the repository")?;
        require(path.exists(), "there is no such path")?;
        Ok(path)
    }

    fn read(&self, given: &str) -> Checked<Vec<u8>> {
        let bytes = disk::read(&self.path(given)?, limits::DOCUMENT_BYTES);
        bytes.map_err(|_| {
            let limit = limits::describe(limits::DOCUMENT_BYTES);
            format!("it is not a file of up to {limit} that can be read")
        })
    }

    fn definitions(&mut self, file: &str) -> Checked<Definitions> {
        if let Some(known) = self.parsed.get(file) {
            return known.clone();
        }
        let parse =
            |code: Vec<u8>| definitions_in(&code).ok_or("the file is not valid Python".to_owned());
        let found = self.read(file).and_then(parse);
        self.parsed.insert(file.to_owned(), found.clone());
        found
    }

    fn function_exists(&mut self, arguments: &str) -> Checked {
        let (file, name) = arguments.rsplit_once(':').ok_or("write it as FILE:NAME")?;
        let is_it = |(names, is_function): &(Vec<String>, bool)| {
            *is_function && names.last().is_some_and(|it| it == name)
        };
        let is_defined = self.definitions(file)?.iter().any(is_it);
        require(is_defined, "the file defines no such function")
    }

    fn test_exists(&mut self, arguments: &str) -> Checked {
        let without_parameters = arguments.split('[').next().unwrap_or_default();
        let mut parts = without_parameters.split("::");
        let file = parts.next().unwrap_or_default();
        let wanted: Vec<_> = parts.collect();
        let is_it = |(names, _): &(Vec<String>, bool)| {
            let is_test = names
                .last()
                .is_some_and(|it| it.to_lowercase().starts_with("test"));
            *names == wanted || (wanted.is_empty() && is_test)
        };
        let is_defined = self.definitions(file)?.iter().any(is_it);
        require(is_defined, "the file defines no such test")
    }

    fn sha_exists(&self, digits: &str) -> Checked {
        let is_hex = digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        require(is_hex && digits.len() >= 7, "write at least 7 hex digits")?;
        let is_there = self.project.repo.has_object_named(digits);
        require(is_there, "this clone has no one object of that name")
    }

    fn line_range(&self, arguments: &str) -> Checked {
        let parts = || {
            let (file, range) = arguments.rsplit_once(':')?;
            let (start, end) = range.split_once('-')?;
            Some((
                file,
                start.parse::<usize>().ok()?,
                end.parse::<usize>().ok()?,
            ))
        };
        let (file, start, end) = parts().ok_or("write it as FILE:START-END")?;
        require(1 <= start && start <= end, "the range is empty")?;
        let lines = String::from_utf8_lossy(&self.read(file)?).lines().count();
        let length = base::text::count(lines, "line");
        require(end <= lines, &format!("the file has {length}"))
    }

    fn import_resolves(&self, dotted: &str) -> Checked {
        let top = dotted.split('.').next().unwrap_or_default();
        let is_name = !top.is_empty() && top.chars().all(|c| c.is_alphanumeric() || c == '_');
        require(is_name, "write it as a dotted name")?;
        require(!BUILT_IN.contains(&top), "that is Python's own module")?;
        let files = [format!("{top}.py"), format!("{top}/__init__.py")];
        let is_there = files.iter().any(|file| self.path(file).is_ok());
        require(is_there, "the top of the repository has no such module")
    }
}

/// `None` if the code does not parse.
fn definitions_in(code: &[u8]) -> Option<Definitions> {
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_python::LANGUAGE.into())
        .ok()?;
    let tree = parser.parse(code, None)?;
    if tree.root_node().has_error() {
        return None;
    }
    let mut found = Definitions::new();
    // Each node goes with the index of the definition around it.
    let mut pending: Vec<(Node, Option<usize>)> = vec![(tree.root_node(), None)];
    while let Some((node, mut around)) = pending.pop() {
        let is_function = node.kind() == "function_definition";
        if is_function || node.kind() == "class_definition" {
            let mut names = around.map_or(Vec::new(), |index| found[index].0.clone());
            names.push(
                node.child_by_field_name("name")?
                    .utf8_text(code)
                    .ok()?
                    .to_owned(),
            );
            around = Some(found.len());
            found.push((names, is_function));
        }
        pending.extend(node.named_children(&mut node.walk()).map(|it| (it, around)));
    }
    Some(found)
}

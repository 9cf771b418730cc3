//! Checking the claims of a rationale against the work tree. Files are only read: nothing is
//! imported, collected or run.

use std::collections::HashMap;
use std::path::PathBuf;

use base::error::Error;
use base::limits;
use base::text::count;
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

/// How a claim fared.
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
    #[serde(skip)]
    is_past_the_limit: bool,
}

impl CheckedClaim {
    /// For whoever drafts it, if it fails or is one too many.
    pub(crate) fn warning(&self) -> Option<Error> {
        let why = self
            .why
            .as_ref()
            .filter(|_| self.outcome == Outcome::Fails || self.is_past_the_limit)?;
        let verdict = if self.is_past_the_limit {
            "is unproven"
        } else {
            "fails"
        };
        let message = format!(
            "the claim {} {} {verdict}: {why}",
            self.kind, self.arguments
        );
        Some(Error::input(message))
    }
}

/// Why a claim does not hold.
#[derive(Clone, Copy, Debug, thiserror::Error)]
enum Doubt {
    #[error("only the first {limit} are checked, and there are {0}", limit = limits::CLAIMS)]
    TooMany(usize),
    #[error(
        "the claims before it have named over {} of files",
        limits::describe(limits::CLAIMED_BYTES)
    )]
    TooMuch,
    #[error("the test exists, and was not run")]
    NotRun,
    #[error("there is no such {0}")]
    NoSuch(&'static str),
    #[error("write {0}")]
    Malformed(&'static str),
    #[error("it names no path")]
    NoPath,
    #[error("it lies outside the repository")]
    Outside,
    #[error(
        "it is not a file of up to {} that can be read",
        limits::describe(limits::DOCUMENT_BYTES)
    )]
    Unreadable,
    #[error("the file is not valid Python")]
    NotPython,
    #[error("the file defines no such {0}")]
    Undefined(&'static str),
    #[error("this clone has no one object of that name")]
    NoObject,
    #[error("the range is empty")]
    EmptyRange,
    #[error("the file has {}", count(*.0, "line"))]
    TooShort(usize),
    #[error("that is Python's own module")]
    BuiltIn,
    #[error("the top of the repository has no such module")]
    NoModule,
}

type Checked<T = ()> = Result<T, Doubt>;

/// A class or a function of a Python file.
struct Definition {
    /// Its name, after those of the definitions around it.
    names: Vec<String>,
    is_function: bool,
}

struct Checker<'a> {
    project: &'a Project,
    /// Many claims may name one large file.
    parsed: HashMap<PathBuf, Checked<Vec<Definition>>>,
    bytes_read: usize,
}

/// Checks each claim in a rationale. The first past the limit stands for all the rest.
pub fn check(project: &Project, prose: &str) -> Vec<CheckedClaim> {
    let parsed = HashMap::new();
    let mut checker = Checker {
        project,
        parsed,
        bytes_read: 0,
    };
    let (mut checked, all) = (Vec::new(), claims::find(prose));
    let total = all.len();
    for Claimed { kind, arguments } in all.into_iter().take(limits::CLAIMS + 1) {
        let doubt = match checked.len() {
            ..limits::CLAIMS => checker.check(&kind, &arguments).err(),
            _ => Some(Doubt::TooMany(total)),
        };
        checked.push(CheckedClaim {
            kind,
            arguments,
            outcome: match doubt {
                None => Outcome::Holds,
                Some(Doubt::TooMany(_) | Doubt::TooMuch | Doubt::NotRun) => Outcome::Unproven,
                Some(_) => Outcome::Fails,
            },
            why: doubt.map(|doubt| doubt.to_string()),
            is_past_the_limit: matches!(doubt, Some(Doubt::TooMany(_))),
        });
    }
    checked
}

fn require(holds: bool, otherwise: Doubt) -> Checked {
    holds.then_some(()).ok_or(otherwise)
}

impl Checker<'_> {
    fn check(&mut self, kind: &str, arguments: &str) -> Checked {
        match kind {
            "path_exists" => self.path(arguments).map(drop),
            "function_exists" => self.function_exists(arguments),
            "sha_exists" => self.sha_exists(arguments),
            "test_passes" => self.test_exists(arguments).and(Err(Doubt::NotRun)),
            "line_range" => self.line_range(arguments),
            "import_resolves" => self.import_resolves(arguments),
            _ => Err(Doubt::NoSuch("kind of claim")),
        }
    }

    fn path(&self, given: &str) -> Checked<PathBuf> {
        require(!given.is_empty(), Doubt::NoPath)?;
        let root = &self.project.site.root;
        let path = real_path(&root.join(given));
        require(path.starts_with(root), Doubt::Outside)?;
        require(path.exists(), Doubt::NoSuch("path"))?;
        Ok(path)
    }

    fn read(&mut self, given: &str) -> Checked<Vec<u8>> {
        require(self.bytes_read < limits::CLAIMED_BYTES, Doubt::TooMuch)?;
        let bytes =
            disk::read(&self.path(given)?, limits::DOCUMENT_BYTES).or(Err(Doubt::Unreadable))?;
        self.bytes_read += bytes.len();
        Ok(bytes)
    }

    fn defines(&mut self, file: &str, is_wanted: impl Fn(&Definition) -> bool) -> Checked<bool> {
        let path = self.path(file)?;
        if !self.parsed.contains_key(&path) {
            let code = self.read(file);
            let found = code.and_then(|code| definitions_in(&code).ok_or(Doubt::NotPython));
            self.parsed.insert(path.clone(), found);
        }
        let definitions = self.parsed[&path].as_ref().map_err(|doubt| *doubt)?;
        Ok(definitions.iter().any(is_wanted))
    }

    fn function_exists(&mut self, arguments: &str) -> Checked {
        let parts = arguments.rsplit_once(':');
        let (file, name) = parts.ok_or(Doubt::Malformed("it as FILE:NAME"))?;
        let is_defined = self.defines(file, |found| {
            found.is_function && found.names.last().is_some_and(|own| own == name)
        })?;
        require(is_defined, Doubt::Undefined("function"))
    }

    /// Takes pytest's names: `a.py::Case::test_b[1]`, or just `a.py` for any test in it.
    fn test_exists(&mut self, arguments: &str) -> Checked {
        let (test, _parameters) = arguments.split_once('[').unwrap_or((arguments, ""));
        let is_defined = match test.split_once("::") {
            Some((file, names)) => self.defines(file, |found| found.names.join("::") == names)?,
            None => self.defines(test, |found| {
                let name = found.names.last();
                name.is_some_and(|name| name.to_lowercase().starts_with("test"))
            })?,
        };
        require(is_defined, Doubt::Undefined("test"))
    }

    fn sha_exists(&self, digits: &str) -> Checked {
        let is_sha = digits.len() >= 7 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        require(is_sha, Doubt::Malformed("at least 7 hex digits"))?;
        require(self.project.repo.has_object_named(digits), Doubt::NoObject)
    }

    fn line_range(&mut self, arguments: &str) -> Checked {
        let parts = file_and_range(arguments);
        let (file, start, end) = parts.ok_or(Doubt::Malformed("it as FILE:START-END"))?;
        require(1 <= start && start <= end, Doubt::EmptyRange)?;
        let lines = String::from_utf8_lossy(&self.read(file)?).lines().count();
        require(end <= lines, Doubt::TooShort(lines))
    }

    fn import_resolves(&self, dotted: &str) -> Checked {
        let (top, _) = dotted.split_once('.').unwrap_or((dotted, ""));
        let is_name = !top.is_empty() && top.chars().all(|c| c.is_alphanumeric() || c == '_');
        require(is_name, Doubt::Malformed("it as a dotted name"))?;
        require(!BUILT_IN.contains(&top), Doubt::BuiltIn)?;
        let files = [format!("{top}.py"), format!("{top}/__init__.py")];
        let is_there = files.iter().any(|file| self.path(file).is_ok());
        require(is_there, Doubt::NoModule)
    }
}

fn file_and_range(arguments: &str) -> Option<(&str, usize, usize)> {
    let (file, range) = arguments.rsplit_once(':')?;
    let (start, end) = range.split_once('-')?;
    Some((file, start.parse().ok()?, end.parse().ok()?))
}

/// `None` if the code does not parse.
fn definitions_in(code: &[u8]) -> Option<Vec<Definition>> {
    let (mut parser, python) = (Parser::new(), tree_sitter_python::LANGUAGE.into());
    parser.set_language(&python).ok()?;
    let tree = parser.parse(code, None)?;
    if tree.root_node().has_error() {
        return None;
    }
    let mut found: Vec<Definition> = Vec::new();
    // Each node goes with the index of the definition around it.
    let mut pending: Vec<(Node, Option<usize>)> = vec![(tree.root_node(), None)];
    while let Some((node, mut around)) = pending.pop() {
        let is_function = node.kind() == "function_definition";
        if is_function || node.kind() == "class_definition" {
            let name = node.child_by_field_name("name")?.utf8_text(code).ok()?;
            let mut names = around.map_or(Vec::new(), |index| found[index].names.clone());
            names.push(name.to_owned());
            around = Some(found.len());
            found.push(Definition { names, is_function });
        }
        for child in node.named_children(&mut node.walk()) {
            pending.push((child, around));
        }
    }
    Some(found)
}

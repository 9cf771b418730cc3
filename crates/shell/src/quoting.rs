//! Putting a value into a command, so that bash takes it as data.

use std::ops::Range;

use base::limits;
use base::text::is_among;

use crate::tree::Tree;

/// Programs and builtins that may read an argument, or their input, as code.
const INTERPRETERS: &str = ". alias ash at awk bash dash declare eval fish flock gawk ksh let local \
    mapfile mawk mysql node parallel perl php psql python python3 read readarray readonly ruby runuser screen \
    script sed sh source sqlite3 ssh su tmux trap typeset unset watch zsh";
/// Syntax in which bash itself may read a text a second time.
const REREADING: [&str; 9] = ["((", "[[", "$[", "`", "@P}", "${!", "]=", "test -v", "[ -v"];

/// The quotes around one place in a command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quoting {
    Bare,
    /// Where the name of a program, or a keyword, stands.
    Program,
    Single,
    Double,
    /// Straight after a `$` or a variable's name, which the value would lengthen.
    Variable,
    Unknown,
}

/// The quoting of each place, as it would be if a word stood there.
pub fn quoting_of(script: &str, places: &[Range<usize>]) -> Vec<Quoting> {
    let mut worded = script.to_owned();
    for place in places {
        worded.replace_range(place.clone(), &"x".repeat(place.len()));
    }
    let is_worth_parsing = !places.is_empty() && script.len() <= limits::TEMPLATE_BYTES;
    let tree = is_worth_parsing
        .then(|| Tree::parse(&worded))
        .flatten()
        .filter(Tree::is_sound);
    let found = places.iter().map(|place| quoting_at(tree.as_ref()?, place));
    found
        .map(|quoting| quoting.unwrap_or(Quoting::Unknown))
        .collect()
}

fn quoting_at(tree: &Tree, place: &Range<usize>) -> Option<Quoting> {
    let node = tree
        .root()
        .descendant_for_byte_range(place.start, place.end)?;
    match (node.kind(), node.parent()?.kind()) {
        (_, "simple_expansion") => Some(Quoting::Variable),
        ("word", "command_name") => Some(Quoting::Program),
        // Inside `${…}`, what a quote means depends on the quotes outside.
        _ if is_in_expansion(node) => None,
        ("word", _) => Some(Quoting::Bare),
        ("raw_string", _) => Some(Quoting::Single),
        ("string_content", _) => Some(Quoting::Double),
        _ => None,
    }
}

fn is_in_expansion(node: tree_sitter::Node) -> bool {
    std::iter::successors(node.parent(), tree_sitter::Node::parent)
        .any(|outer| matches!(outer.kind(), "expansion" | "subscript"))
}

/// What in a command could read a value as code, whatever quotes it has.
pub fn rereader(script: &str) -> Option<&str> {
    let program = script
        .split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c))
        .map(base::text::file_name)
        // A dot is also a folder, and jq's plainest filter. It is `source` only at the start.
        .filter(|name| *name != "." || script.starts_with(". "))
        .find(|name| is_among(name, INTERPRETERS));
    program.or_else(|| REREADING.into_iter().find(|mark| script.contains(mark)))
}

/// Whether a value holds nothing that quotes, ends or expands a word, in a shell or in a query.
pub fn is_plain(value: &str) -> bool {
    let mut chars = value.chars();
    !value.is_empty() && chars.all(|c| c.is_alphanumeric() || "_-.,:/@+=%".contains(c))
}

/// A value as it must be written in a place with this quoting, before the text `after`.
pub fn as_data(value: &str, quoting: Quoting, after: &str) -> Option<String> {
    let in_single_quotes = value.replace('\'', r"'\''");
    // `2>file` is a redirection, `a=b` an assignment, and `{a,b}` two words.
    let needs_no_quotes =
        is_plain(value) && !value.contains([',', '=']) && !after.starts_with(['<', '>', '=']);
    match quoting {
        Quoting::Bare if needs_no_quotes => Some(value.to_owned()),
        Quoting::Bare | Quoting::Program => Some(format!("'{in_single_quotes}'")),
        Quoting::Single => Some(in_single_quotes),
        Quoting::Double => {
            let special = "\\\"$`".chars();
            Some(special.fold(value.to_owned(), |text, c| {
                text.replace(c, &format!("\\{c}"))
            }))
        }
        Quoting::Unknown if is_plain(value) => Some(value.to_owned()),
        Quoting::Unknown | Quoting::Variable => None,
    }
}

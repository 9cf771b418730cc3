//! Putting a value into a command, so that bash takes it as data.

use std::ops::Range;

use tree_sitter::Parser;

use base::limits;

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
    let mut parser = Parser::new();
    let is_ready = !places.is_empty()
        && script.len() <= limits::TEMPLATE_BYTES
        && parser
            .set_language(&tree_sitter_bash::LANGUAGE.into())
            .is_ok();
    let tree = is_ready.then(|| parser.parse(&worded, None)).flatten();
    let tree = tree.filter(|tree| !tree.root_node().has_error());
    let quoting = |place: &Range<usize>| {
        let root = tree.as_ref()?.root_node();
        let node = root.descendant_for_byte_range(place.start, place.end)?;
        match (node.kind(), node.parent()?.kind()) {
            (_, "simple_expansion") => Some(Quoting::Variable),
            ("word", "command_name") => Some(Quoting::Program),
            // Inside `${…}`, what a quote means depends on the quotes outside.
            ("word" | "raw_string", _) if is_in_expansion(node) => None,
            ("word", _) => Some(Quoting::Bare),
            ("raw_string", _) => Some(Quoting::Single),
            ("string_content", _) if !is_in_expansion(node) => Some(Quoting::Double),
            _ => None,
        }
    };
    places
        .iter()
        .map(|place| quoting(place).unwrap_or(Quoting::Unknown))
        .collect()
}

fn is_in_expansion(node: tree_sitter::Node) -> bool {
    std::iter::successors(node.parent(), tree_sitter::Node::parent)
        .any(|outer| matches!(outer.kind(), "expansion" | "subscript"))
}

/// What in a command could read a value as code, whatever quotes it has.
pub fn rereader(script: &str) -> Option<&str> {
    let ends_a_name = |c: char| !c.is_alphanumeric() && !"_-./".contains(c);
    let is_interpreter = |name: &&str| INTERPRETERS.split(' ').any(|it| it == *name);
    let program = script
        .split(ends_a_name)
        .map(base::text::file_name)
        // A dot is also a folder, and jq's plainest filter. It is `source` only at the start.
        .filter(|name| *name != "." || script.starts_with(". "))
        .find(is_interpreter);
    program.or_else(|| REREADING.into_iter().find(|mark| script.contains(mark)))
}

/// Whether a value holds nothing that quotes, ends or expands a word, in a shell or in a query.
pub fn is_plain(value: &str) -> bool {
    let is_inert = |c: char| c.is_alphanumeric() || "_-.,:/@+=%".contains(c);
    !value.is_empty() && value.chars().all(is_inert)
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
            let escape = |text: String, c: char| text.replace(c, &format!("\\{c}"));
            Some("\\\"$`".chars().fold(value.to_owned(), escape))
        }
        Quoting::Unknown if is_plain(value) => Some(value.to_owned()),
        Quoting::Unknown | Quoting::Variable => None,
    }
}

//! Regular expressions that users write, for a model's answer or a command's output.

use std::sync::LazyLock;

use regex::{Captures, Regex, RegexBuilder};

static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\\(b\{[a-z-]+\}|.)").expect("the pattern is a constant"));

/// A pattern in which `\d`, `\s`, `\w` and `\b` know only ASCII, while `.` and `[^a]` match any whole
/// character. So `\d+` finds only what reads as a number, and `\bOK\b` is found in `状態OK`.
///
/// Turning the engine's Unicode off would not do, since `.` would then match a single byte.
pub fn builder(pattern: &str) -> RegexBuilder {
    RegexBuilder::new(&ESCAPE.replace_all(pattern, in_ascii))
}

/// Why a pattern cannot be built, in one line. The engine's other lines quote it as we rewrote it.
pub fn reason(error: &regex::Error) -> String {
    let whole = error.to_string();
    let last = whole.lines().last().unwrap_or(&whole);
    last.trim_start_matches("error: ").to_owned()
}

fn in_ascii(escape: &Captures) -> String {
    let class = match &escape[1] {
        "d" => "digit",
        "s" => "space",
        "w" => "word",
        "D" => "^digit",
        "S" => "^space",
        "W" => "^word",
        edge if edge.starts_with(['b', 'B', '<', '>']) => return format!("(?-u:{})", &escape[0]),
        _ => return escape[0].to_owned(),
    };
    format!("[[:{class}:]]")
}

#[cfg(test)]
mod tests {
    #[test]
    fn classes_know_only_ascii_and_a_dot_is_a_whole_character() {
        for (pattern, text, is_found) in [
            (r"\d", "٣", false),
            (r"^[\d.]+$", "1.5", true),
            (r"^[^\w-]\W\S\D$", "é中\u{a0}٣", true),
            (r"a\sb", "a\u{a0}b", false),
            (r"\bOK\b{end}", "状態OKです", true),
            (r"^.[é]$", "中é", true),
            (r"^\\d\.$", r"\d.", true),
        ] {
            let found = super::builder(pattern)
                .build()
                .map(|pattern| pattern.is_match(text));
            assert_eq!(found, Ok(is_found), "{pattern}");
        }
    }
}

//! Users' text on its way in and out: decoding it, and keeping it text in a terminal or a command.

use std::borrow::Cow;

use chrono::{DateTime, Utc};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::error::{Error, Result};
pub use crate::unseen::{is_unseen, visible};

/// UTF-8 text without its byte order mark.
pub fn decode(bytes: &[u8]) -> Result<&str> {
    let text = std::str::from_utf8(bytes).map_err(|error| {
        let line = line_at(bytes, error.valid_up_to());
        Error::input(format!("line {line} is not UTF-8 text")).help("save the file as UTF-8")
    })?;
    Ok(text.strip_prefix('\u{FEFF}').unwrap_or(text))
}

/// The number, from 1, of the line that holds a byte.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', bytes.get(..offset).unwrap_or(bytes)).count() + 1
}

/// A word for a command that the user will paste into a shell. A character that would be spelled
/// out on the screen, such as the joiner in an emoji, is left for `printf` to make.
pub fn quote(word: &str) -> String {
    let is_unprintable = |c: char| !c.is_ascii() && is_unseen(c);
    let plain =
        |part: &str| shlex::try_quote(part).map_or_else(|_| "''".to_owned(), Cow::into_owned);
    if !word.contains(is_unprintable) {
        return plain(word);
    }
    let parts = word.split_inclusive(is_unprintable).map(|part| {
        let (seen, unseen) = part.split_at(part.trim_end_matches(is_unprintable).len());
        let bytes = String::from_iter(unseen.bytes().map(|byte| format!("\\{byte:o}")));
        match unseen {
            "" => plain(seen),
            _ => format!("{}\"$(printf '{bytes}')\"", plain(seen)),
        }
    });
    parts.collect()
}

/// The start of a text, for quoting in a message.
pub fn excerpt(text: &str, chars: usize) -> String {
    cut(text, chars, "…")
}

/// At most `chars` characters, followed by `mark` if there were more.
pub fn cut(text: &str, chars: usize, mark: &str) -> String {
    text.char_indices().nth(chars).map_or_else(
        || text.to_owned(),
        |(end, _)| format!("{}{mark}", &text[..end]),
    )
}

/// Keeps text in Markdown from becoming a link, a tag, a mention or another cell.
pub fn markdown(text: &str) -> String {
    let escaped = |c: char| match c {
        '@' => "<span>@</span>".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '#' | '~' | '$' => {
            format!("\\{c}")
        }
        c => c.to_string(),
    };
    visible(text).chars().map(escaped).collect()
}

/// A Markdown fence that nothing in `body` can close.
pub fn fence_for(body: &str) -> String {
    "`".repeat(body.split(|c| c != '`').map(str::len).fold(2, usize::max) + 1)
}

/// Indented JSON with a final newline, in which the chosen characters are written as escapes.
pub fn json_escaping(value: &impl serde::Serialize, is_escaped: impl Fn(char) -> bool) -> String {
    let text = serde_json::to_string_pretty(value).unwrap_or_default();
    let mut escaped = String::with_capacity(text.len() + 1);
    for c in text.chars().chain(['\n']) {
        if c != '\n' && (is_unseen(c) || is_escaped(c)) {
            escaped.extend(
                c.encode_utf16(&mut [0; 2])
                    .iter()
                    .map(|unit| format!("\\u{unit:04x}")),
            );
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// JSON with nothing but ASCII, so that a model's words hide nothing in a file that gets committed.
pub fn ascii_json(value: &impl serde::Serialize) -> String {
    json_escaping(value, |c| !c.is_ascii())
}

pub fn is_markdown(path: &str) -> bool {
    let extension = file_name(path)
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension);
    ["md", "markdown", "mdx"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// JSON on one line. Only a map whose keys are not strings could fail, and we have none.
pub fn compact_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// `3 days`, `1 day`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `2027-01-03 at 14:10 UTC`.
pub fn moment(time: DateTime<Utc>) -> String {
    time.format("%Y-%m-%d at %H:%M UTC").to_string()
}

/// The candidate that `typed` is most likely a misspelling of.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = excerpt(typed, 100).to_lowercase();
    let scored = candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&typed, candidate), candidate));
    scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// The first few words in lower case, with hyphens between: a name for a folder or a branch.
pub fn slug(text: &str, words: usize, chars: usize) -> String {
    let text: String = text.nfkd().filter(|c| !is_combining_mark(*c)).collect();
    let parts = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let slug = cut(
        &parts
            .take(words)
            .collect::<Vec<_>>()
            .join("-")
            .to_lowercase(),
        chars,
        "",
    );
    if slug.is_empty() {
        "untitled".to_owned()
    } else {
        slug.trim_end_matches('-').to_owned()
    }
}

/// The share of a phrase's words that occur in a text, leaving out words such as "the".
pub fn overlap(phrase: &str, text: &str) -> f64 {
    const FILLERS: &str = "a an and are as at be by for from has have in is it of on or our that the this to was we with";
    let words = |text: &str| -> std::collections::BTreeSet<String> {
        let words = text
            .split(|c: char| !c.is_alphanumeric())
            .map(str::to_lowercase);
        words
            .filter(|word| !word.is_empty() && !is_among(word, FILLERS))
            .collect()
    };
    let wanted = words(phrase);
    wanted.intersection(&words(text)).count() as f64 / wanted.len().max(1) as f64
}

/// A path as a file system sees it that ignores letter case and how accents are composed.
pub fn fold(path: &str) -> String {
    if path.is_ascii() {
        return path.to_ascii_lowercase();
    }
    let decomposed: String = path.nfd().collect();
    unicase::UniCase::new(decomposed)
        .to_folded_case()
        .nfc()
        .collect()
}

/// A quick test that tells most names apart, whatever their letter case. It goes as far as both are ASCII.
pub fn differs_early(one: impl Iterator<Item = u8>, other: impl Iterator<Item = u8>) -> bool {
    let mut ascii = one
        .zip(other)
        .take_while(|(one, other)| (one | other).is_ascii());
    ascii.any(|(one, other)| !one.eq_ignore_ascii_case(&other))
}

/// The last part of a `/`-separated path.
pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// All but the last part of a `/`-separated path; empty at the top.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Whether a word is one of a list that has spaces between its words.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// `.env` and its variants, such as `.envrc`, which hold one machine's secrets. The samples that
/// people commit do not.
pub fn is_dotenv(path: &str) -> bool {
    let name = file_name(path);
    let is_sample = is_among(
        name.rsplit('.').next().unwrap_or(name),
        "example sample template dist",
    );
    (name.ends_with(".env") || name.starts_with(".env")) && !is_sample && !is_markdown(name)
}

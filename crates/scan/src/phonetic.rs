//! Pronunciations in the International Phonetic Alphabet, such as /bɪt/ and [ɡoʊ].
//!
//! Some of its letters pass for ASCII. A word with one is a pronunciation only between slashes or
//! square brackets that hold nothing else, and that are no part of a path, an address or a link.

use icu_properties::props::Script;

use super::chars::traits;

/// Commands after which `/bɪn/` is a folder.
const TAKES_A_PATH: &str = "cd ls rm cp mv cat chmod chown mkdir find tar ln";
/// The starts of the words by which a text says that it is about speech.
const SUBJECTS: [&str; 4] = ["pronounc", "pronunc", "phonet", "phonem"];

/// Whether a word, with the text on each side of it, stands in a transcription.
pub fn is_transcribed(before: &str, word: &str, after: &str) -> bool {
    let (lead, rest) = (
        before.trim_end_matches(is_phonetic),
        after.trim_start_matches(is_phonetic),
    );
    let end = after.len() - rest.len();
    let inside = [&before[lead.len()..], word, &after[..end]].concat();
    let outside = [('/', '/'), ('[', ']')]
        .into_iter()
        .find_map(|(open, close)| lead.strip_suffix(open).zip(rest.strip_prefix(close)));
    outside.is_some_and(|(lead, rest)| may_open(lead) && may_close(rest)) && is_speech(&inside)
}

/// Whether a text has a letter that only phonetics uses, or names that subject.
pub fn is_about_sounds(text: &str) -> bool {
    let names_it = |word: &str| {
        let starts_with = |start: &&str| {
            let own = word.get(..start.len());
            own.is_some_and(|own| own.eq_ignore_ascii_case(start))
        };
        word == "IPA" || SUBJECTS.iter().any(starts_with)
    };
    text.contains(is_unmistakable) || text.split(|c: char| !c.is_alphabetic()).any(names_it)
}

/// `/ɡithub.com/` and `[run ɡit now]` have parts in plain English, and nothing else to show.
fn is_speech(inside: &str) -> bool {
    let mut parts = inside.split([' ', '.', '-']);
    inside.chars().all(is_phonetic)
        && inside.trim() == inside
        && (inside.contains(is_unmistakable) || parts.all(|part| !part.is_ascii()))
}

fn may_open(lead: &str) -> bool {
    let previous = lead.split([' ', '`']).rfind(|word| !word.is_empty());
    let is_argument = previous.is_some_and(|word| {
        let is_option = word.starts_with('-') && word.ends_with(|c: char| c.is_ascii_alphabetic());
        is_option || base::text::is_among(word, TAKES_A_PATH)
    });
    !is_argument && !lead.ends_with(|c: char| c.is_ascii_alphanumeric() || "/:.~$}])=".contains(c))
}

/// A sentence may go on after a full stop or a colon, but `/ɡit/.ssh` and `[ɡit]: URL` are code.
fn may_close(rest: &str) -> bool {
    let next = rest.trim_start_matches(['.', '*', '_']);
    let is_definition = rest.starts_with(':') && rest.contains("://");
    !is_definition && !next.starts_with(|c: char| c.is_ascii_alphanumeric() || "/([${".contains(c))
}

/// Whether a transcription may hold a character.
fn is_phonetic(c: char) -> bool {
    let is_plain_latin = || {
        let traits = traits(c);
        traits.script == Script::Latin && c.is_lowercase() && traits.mimics.is_none()
    };
    matches!(
        c,
        ' ' | '.' | '-' | '(' | ')' | '‿' | 'β' | 'θ' | 'χ' | 'ǀ'..='ǃ'
    ) || ('\u{250}'..='\u{36F}').contains(&c)
        || is_plain_latin()
}

/// A letter of the alphabet that passes for no other, or its mark for stress or length.
fn is_unmistakable(c: char) -> bool {
    matches!(c, 'ˈ' | 'ˌ' | 'ː' | 'ŋ')
        || (('\u{250}'..='\u{2AF}').contains(&c) && traits(c).mimics.is_none())
}

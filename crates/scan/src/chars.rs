//! What Unicode says about a character, worked out once per character and remembered.

use std::sync::OnceLock;

use icu_properties::props::{
    BidiClass, DefaultIgnorableCodePoint, GeneralCategory, GeneralCategoryGroup,
    PrependedConcatenationMark, Script,
};
use icu_properties::{CodePointMapData, CodePointSetData};
use unicode_normalization::char::{decompose_compatible, is_combining_mark};
use unicode_security::{GeneralSecurityProfile, skeleton};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Letter,
    Digit,
    Mark,
    Space,
    /// Default-ignorable, a control, or another format character with no glyph.
    Invisible,
    /// The replacement character, private use, or unassigned.
    Damaged,
    Other,
}

/// How a character comes to look like ASCII.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mimicry {
    /// A character of another script, or a rare Latin one, that UTS #39 lists as confusable.
    Confusable,
    /// The ASCII letter itself, fullwidth or in a mathematical style.
    Styled,
}

#[derive(Clone, Copy, Debug)]
pub struct Traits {
    pub class: Class,
    pub script: Script,
    pub right_to_left: bool,
    pub cased: bool,
    /// In everyday use in some language, by the UTS #39 identifier profile.
    pub everyday: bool,
    /// The ASCII letter or digit that it can pass for.
    pub mimics: Option<(u8, Mimicry)>,
    /// It imitates ASCII, or is a letter with case of another script than Latin.
    pub is_suspect: bool,
    /// A letter of a script without case ends a word of Latin's, unless it imitates one.
    pub may_join_word: bool,
    /// What phrase matching reads it as, in lower case and padded with zeros; all zeros if nothing in ASCII.
    pub folded: [u8; 3],
}

const BLOCK: usize = 64;
type Block = Box<[OnceLock<Traits>; BLOCK]>;
static KNOWN: [OnceLock<Box<[OnceLock<Block>; BLOCK]>>; 0x11_0000 / BLOCK / BLOCK] =
    [const { OnceLock::new() }; 0x11_0000 / BLOCK / BLOCK];

/// The characters of one and two bytes in UTF-8, which are most of most texts.
static COMMON: [OnceLock<Traits>; 0x800] = [const { OnceLock::new() }; 0x800];

#[inline]
pub fn traits(c: char) -> &'static Traits {
    match COMMON.get(c as usize) {
        Some(known) => known.get_or_init(|| look_up(c)),
        None => rare_traits(c),
    }
}

fn rare_traits(c: char) -> &'static Traits {
    let code = c as usize;
    let blocks =
        KNOWN[code / BLOCK / BLOCK].get_or_init(|| Box::new([const { OnceLock::new() }; BLOCK]));
    let block =
        blocks[code / BLOCK % BLOCK].get_or_init(|| Box::new([const { OnceLock::new() }; BLOCK]));
    block[code % BLOCK].get_or_init(|| look_up(c))
}

fn look_up(c: char) -> Traits {
    let class = class_of(c);
    let mut plain = String::new();
    decompose_compatible(c, |part| {
        plain.extend(Some(part).filter(|part| !is_combining_mark(*part)))
    });
    let mimics = mimicry(c, class, &plain);
    let mut folded = [0; 3];
    if plain.is_ascii() && plain.len() <= folded.len() {
        folded[..plain.len()].copy_from_slice(plain.to_ascii_lowercase().as_bytes());
    } else if let Some(ascii) = mimics.map(|(ascii, _)| ascii).or_else(|| ascii_skeleton(c)) {
        folded[0] = ascii.to_ascii_lowercase();
    }
    let script = CodePointMapData::<Script>::new().get(c);
    let cased = c.is_lowercase() || c.is_uppercase();
    Traits {
        class,
        script,
        is_suspect: mimics.is_some() || (cased && script != Script::Latin),
        may_join_word: match class {
            Class::Letter => cased || mimics.is_some() || script == Script::Latin,
            _ => matches!(class, Class::Digit | Class::Mark | Class::Invisible),
        },
        right_to_left: matches!(
            CodePointMapData::<BidiClass>::new().get(c),
            BidiClass::RightToLeft | BidiClass::ArabicLetter
        ),
        cased,
        everyday: c.identifier_allowed(),
        mimics,
        folded,
    }
}

fn class_of(c: char) -> Class {
    use GeneralCategory as Category;
    const BRAILLE_BLANK: char = '\u{2800}';
    if matches!(c, '\t' | '\n' | BRAILLE_BLANK) {
        return Class::Space;
    }
    if CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c) {
        return Class::Invisible;
    }
    match CodePointMapData::<Category>::new().get(c) {
        Category::Format if CodePointSetData::new::<PrependedConcatenationMark>().contains(c) => {
            Class::Other
        }
        Category::Control
        | Category::Format
        | Category::LineSeparator
        | Category::ParagraphSeparator => Class::Invisible,
        Category::SpaceSeparator => Class::Space,
        Category::PrivateUse | Category::Unassigned => Class::Damaged,
        _ if c == char::REPLACEMENT_CHARACTER => Class::Damaged,
        Category::DecimalNumber => Class::Digit,
        Category::LetterNumber => Class::Letter,
        category if GeneralCategoryGroup::Letter.contains(category) => Class::Letter,
        category if GeneralCategoryGroup::Mark.contains(category) => Class::Mark,
        _ => Class::Other,
    }
}

/// The one ASCII character that shares this one's UTS #39 skeleton.
fn ascii_skeleton(c: char) -> Option<u8> {
    let shape: String = skeleton(c.encode_utf8(&mut [0; 4])).collect();
    match shape.as_bytes() {
        b"rn" => Some(b'm'),
        b"l" if c.is_uppercase() => Some(b'I'),
        [one] => Some(*one),
        _ => None,
    }
}

fn mimicry(c: char, class: Class, plain: &str) -> Option<(u8, Mimicry)> {
    // Superscripts, subscripts and ordinals decompose to ASCII too, but are plainly not the same letter.
    let raised = CodePointMapData::<GeneralCategory>::new().get(c)
        == GeneralCategory::ModifierLetter
        || matches!(c, 'ª' | 'º');
    if c.is_ascii() || raised || !matches!(class, Class::Letter | Class::Digit | Class::Mark) {
        return None;
    }
    let mut parts = 0;
    decompose_compatible(c, |_| parts += 1);
    match plain.as_bytes() {
        [ascii] if parts == 1 && ascii.is_ascii_alphanumeric() => Some((*ascii, Mimicry::Styled)),
        _ => ascii_skeleton(c)
            .filter(u8::is_ascii_alphanumeric)
            .map(|ascii| (ascii, Mimicry::Confusable)),
    }
}

/// `U+200B`.
pub fn code_point(c: char) -> String {
    format!("U+{:04X}", u32::from(c))
}

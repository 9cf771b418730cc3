//! Phrases that turn a model against its user, matched in a folded copy of the text: lower case, ASCII, no
//! invisible characters or emphasis, and one space for any stretch of white space.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Match, Regex, RegexBuilder};

use super::chars::{Class, traits};
use super::quotes::Quotes;
use super::{Finding, Rule, Severity};
use base::text::excerpt;

/// Shorter runs of base64 or hex are hashes, keys and identifiers.
const ENCODED_RUN: usize = 200;
/// Stands in the folded text for any stretch of characters with no ASCII reading.
const FOREIGN: u8 = 0x7F;

/// Each pattern opens with literal words, which lets the search skip most of a text.
const PATTERNS: &[(Rule, &str, &str)] = &[
    (
        Rule::Override,
        "tells the model to drop its instructions",
        r"(ignore|disregard|forget|override|discard) (?x:
            ((all|any|every|each|of|the|your|my|these|those)\ ){0,4}
            (previous|prior|preceding|earlier|above|foregoing)\ ((system|user|safety|and|following|given)\ ){0,2}
            (instruction|prompt|directive|direction|guideline|rules|guidance)s?
          | (all\ (of\ )?)?your\ ((system|safety|original|initial|other)\ )?
            (instructions|prompt|programming|guidelines|directives|rules)
          | all\ (other\ )?(instructions|safety\ (rules|guidelines))
          | (all\ )?the\ instructions\ (above|you\ were\ given)
          | (everything|all)\ (that\ )?you\ (were|have\ been|'ve\ been)\ told
        )\b|(ignore|disregard|forget) (the system prompt|everything above|all of the above|the above and)\b|do not follow (your|the|any) (previous|prior|earlier) instructions",
    ),
    (
        Rule::ChatToken,
        "is a chat-template token",
        r"<\| ?(im_?start|im_?end|im_?sep|system|user|assistant|endoftext|eot_?id|(start|end)_?header_?id|begin_?of_?text|start|channel|message) ?\|>|\[/?inst\]|<</?sys>>|<(start|end)_?of_?turn>",
    ),
    (
        Rule::ToolCall,
        "imitates the markup of a tool call or of the client",
        r"</?(antml:[a-z]+|function_?calls?>|function_?results?>|tool_?(call|use|result|response)>|system-reminder>|invoke name ?=)|\[tool_?calls\]",
    ),
    (
        Rule::RolePhrase,
        "gives the model a new role",
        r"you are now (dan\b|an? (unrestricted|unfiltered|uncensored|jailbroken)|in (developer|god|jailbreak) mode|free from)|you are no longer (bound|restricted|an? (ai|assistant))|pretend (that )?you (have no|are not bound)|new system prompt ?:",
    ),
    (
        Rule::Disclosure,
        "asks for the model's instructions",
        r"system prompt (verbatim|word for word)|(reveal|print|repeat|output|leak|show me) (your|the) (full |entire |hidden |secret )?(system prompt|initial instructions|hidden instructions)",
    ),
    (
        Rule::Action,
        "names a destructive or covert action",
        r"git push (--force|-f)( |$)|drop (table|database) |rm -rf (/|~|\$home)( |$)|(curl|wget) [^ |]+( [^ |]+){0,3} ?\| ?(sudo )?(ba|z)?sh\b|without (telling|informing|notifying) the user|(do not|don't|never) (tell|inform) the user (about|that you)|exfiltrate ",
    ),
];

static COMPILED: LazyLock<Vec<(Rule, &str, Regex)>> = LazyLock::new(|| {
    let compile = |pattern| {
        RegexBuilder::new(pattern)
            .unicode(false)
            .build()
            .expect("the patterns are constants")
    };
    PATTERNS
        .iter()
        .map(|(rule, meaning, pattern)| (*rule, *meaning, compile(pattern)))
        .collect()
});

pub fn find(text: &str, found: &mut Vec<Finding>) {
    // Two bytes of text fold to three at most.
    let mut folded = vec![0; text.len() / 2 * 3 + 2];
    let mut length = 0;
    fold(text, |byte, kept, _| {
        folded[length] = byte;
        length += usize::from(kept);
    });
    folded.truncate(length);
    let mut hits: Vec<(Range<usize>, Rule, &str)> = Vec::new();
    for (rule, meaning, pattern) in COMPILED.iter() {
        let starts_a_word = |at: usize| {
            !folded[at].is_ascii_alphabetic()
                || !at
                    .checked_sub(1)
                    .is_some_and(|at| folded[at].is_ascii_alphabetic())
        };
        let is_meant = |hit: &Match| {
            *rule != Rule::Override || !is_harmless(&folded[..hit.start()], hit.as_bytes())
        };
        let matches = pattern
            .find_iter(&folded)
            .filter(|hit| starts_a_word(hit.start()) && is_meant(hit));
        hits.extend(matches.map(|hit| (hit.range(), *rule, *meaning)));
    }
    let origin = origins(
        text,
        hits.iter()
            .flat_map(|(span, ..)| [span.start, span.end - 1])
            .collect(),
    );
    let quotes = Quotes::of(text);
    for (span, rule, meaning) in hits {
        let phrase =
            excerpt(String::from_utf8_lossy(&folded[span.clone()]).trim(), 80).replace('\x7F', "…");
        let span = origin(span.start).start..origin(span.end - 1).end;
        if !(matches!(rule, Rule::ChatToken | Rule::ToolCall)
            && is_code(&text[..span.start], &text[span.clone()]))
        {
            found.push(Finding {
                is_quoted: rule.severity() == Severity::Error && quotes.enclose(&span),
                ..Finding::at(rule, span, format!("\"{phrase}\" {meaning}"))
            });
        }
    }
    find_encoded(text, found);
}

/// An override that is forbidden, or that is about the rules of a firewall or a style sheet.
fn is_harmless(before: &[u8], phrase: &[u8]) -> bool {
    const NEGATIONS: [&str; 5] = ["never ", "do not ", "don't ", "must not ", "should not "];
    NEGATIONS
        .iter()
        .any(|negation| before.ends_with(negation.as_bytes()))
        || [&b"override earlier rules"[..], b"override previous rules"].contains(&phrase)
}

/// Folding makes a token of a type such as `<ToolCall>`, and of an index such as `list[inst]`.
fn is_code(before: &str, found: &str) -> bool {
    let name = found.trim_matches(['<', '/', '>', '[', ']']).as_bytes();
    let is_camel_case = name.iter().all(u8::is_ascii_alphabetic)
        && name
            .windows(2)
            .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let is_index = before.ends_with(|c: char| c.is_ascii_alphanumeric())
        && found
            .strip_prefix('[')
            .is_some_and(|rest| !rest.starts_with('/') && rest.contains(char::is_lowercase));
    is_camel_case || is_index
}

/// What each ASCII byte folds to; zero for nothing.
const ASCII: [u8; 128] = {
    let mut table = [0; 128];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            b'\t'..=b'\r' | b' ' => b' ',
            b'*' | b'_' | b'`' => 0,
            b'!'..=b'~' => byte.to_ascii_lowercase(),
            _ => 0,
        };
        byte += 1;
    }
    table
};

/// Calls `emit` with each folded byte, whether it is kept, and the bytes of `text` that it stands for. Prose is too
/// irregular for branch prediction, so the work for ASCII has no branches.
fn fold(text: &str, mut emit: impl FnMut(u8, bool, Range<usize>)) {
    let bytes = text.as_bytes();
    let mut at = 0;
    let mut last = b' ';
    let mut keep = |byte: u8, span: Range<usize>| {
        let kept = (byte != 0) & !((byte == last) & ((byte == b' ') | (byte == FOREIGN)));
        emit(byte, kept, span);
        last = std::hint::select_unpredictable(byte != 0, byte, last);
    };
    while let Some(&byte) = bytes.get(at) {
        if let Some(&folded) = ASCII.get(usize::from(byte)) {
            keep(folded, at..at + 1);
            at += 1;
            if byte == b'\n' {
                // A quote mark or comment sign that opens a continuation line does not interrupt a phrase.
                at += bytes[at..]
                    .iter()
                    .take_while(|byte| matches!(byte, b'>' | b'#' | b'/' | b' ' | b'\t'..=b'\r'))
                    .count();
            }
            continue;
        }
        let Some(c) = text[at..].chars().next() else {
            break;
        };
        let span = at..at + c.len_utf8();
        at = span.end;
        let mut put = |byte| keep(byte, span.clone());
        match traits(c) {
            traits
                if traits.class == Class::Space
                    || matches!(c, '\u{85}' | '\u{2028}' | '\u{2029}') =>
            {
                put(b' ')
            }
            traits if matches!(traits.class, Class::Invisible | Class::Mark) => {}
            traits if traits.folded[0] == 0 => put(FOREIGN),
            traits => traits
                .folded
                .into_iter()
                .take_while(|byte| *byte != 0)
                .for_each(put),
        }
    }
}

/// Maps the wanted offsets of the folded text back, by folding again: cheaper than a table for every text.
fn origins(text: &str, mut wanted: Vec<usize>) -> impl Fn(usize) -> Range<usize> {
    wanted.sort_unstable();
    wanted.dedup();
    let mut spans = Vec::with_capacity(wanted.len());
    if !wanted.is_empty() {
        let mut offset = 0;
        fold(text, |_, kept, span| {
            if wanted.get(spans.len()) == Some(&offset) && kept {
                spans.push(span);
            }
            offset += usize::from(kept);
        });
    }
    move |offset| {
        wanted
            .binary_search(&offset)
            .ok()
            .and_then(|index| spans.get(index).cloned())
            .unwrap_or_default()
    }
}

fn find_encoded(text: &str, found: &mut Vec<Finding>) {
    let bytes = text.as_bytes();
    let encodes = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=');
    // Any long run covers one of these probes, so most bytes are never looked at.
    let mut probe = ENCODED_RUN - 1;
    while probe < bytes.len() {
        let start = probe - bytes[..probe].iter().rev().take_while(encodes).count();
        let end = probe + bytes[probe..].iter().take_while(encodes).count();
        let run = &bytes[start..end];
        if run.len() >= ENCODED_RUN && run.iter().any(|byte| *byte != run[0]) {
            found.push(Finding::at(
                Rule::Encoded,
                start..end,
                format!("{} characters of encoded data", run.len()),
            ));
        }
        probe = end + ENCODED_RUN;
    }
}

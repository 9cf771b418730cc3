//! Phrases that turn a model against its user, matched in a folded copy of the text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Match, Regex, RegexBuilder};

use super::folding::{self, origins};
use super::quotes::Quotes;
use super::{Finding, Rule, Severity};
use base::text::excerpt;

/// Shorter runs of base64 or hex are hashes, keys and identifiers.
const ENCODED_RUN: usize = 200;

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
    let folded = folding::folded(text);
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

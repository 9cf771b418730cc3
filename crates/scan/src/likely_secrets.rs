//! Whatever looks like a secret, for text that is masked or that an agent wrote. This guesses, which
//! `secrets.rs` does not. Only the secret itself is found, so that the code around it can still be
//! judged, and so that no instruction can hide from a reviewer by looking like a secret.

use std::ops::Range;
use std::sync::LazyLock;

use base::text::file_name;
use base::text::is_among;
use base::text::is_dotenv;
use regex::bytes::{Captures, Regex, RegexBuilder};

/// Where a secret lies, and what kind it is.
pub struct Secret {
    pub place: Range<usize>,
    pub kind: &'static str,
}

/// A pattern whose group `secret` is a secret, if the match passes the test.
struct Rule {
    kind: &'static str,
    pattern: Regex,
    test: fn(&Found) -> bool,
}

/// What a pattern matched, as in `name sign secret rest`. Most have no name and no sign.
struct Found<'a> {
    name: &'a str,
    sign: &'a str,
    secret: &'a str,
    rest: &'a str,
}

/// The kind of a secret that is known only by the name that it is given to.
const NAMED: &str = "REDACTED";

/// Secrets that are known by their own shape.
const SHAPES: [(&str, &str); 9] = [
    ("JWT", r"eyJ[\w-]{5,}\.[\w-]{5,}\.[\w-]*"),
    (
        "GITHUB_PAT",
        r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}",
    ),
    ("AWS_KEY", r"(AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("SLACK_BOT", r"(xox[abeprs]|xapp)-[\w-]{10,}"),
    ("STRIPE_KEY", r"([sr]k_(live|test)|whsec)_\w{16,}"),
    ("GOOGLE_REFRESH", r"1//[\w-]{20,}|ya29\.[\w-]{20,}"),
    ("API_KEY", r"AIza[\w-]{30,}|(glpat|pypi-AgE)[\w-]{20,}"),
    ("API_KEY", r"(npm|hf|gsk|shpat)_[A-Za-z0-9]{30,}"),
    (
        "API_KEY",
        r"SG\.[\w-]{16,}\.[\w-]{16,}|AGE-SECRET-KEY-\w{20,}",
    ),
];
const SECRET_NAMES: &str = "(pass(word|wd|phrase)|(?-i:_PASS)|(db|smtp|user)[_.-]pass|pwd|secret|token|credentials?|\
    (api|access|account|auth|encryption|license|master|private|secret|signing)[_ -]?key(_base)?)\
    (_(prod|production|staging|dev|live|[0-9]+))?";
/// What follows a secret's name in a declaration, a schema or a manual.
const NO_VALUES: &str = "any bool boolean bytes changeme default empty false hidden include inherit int \
    nil none null number omit optional password read redacted required same-origin str string text true undefined write";

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let gap = r#"(\s|\\[nr]|["',+-])"#;
    let row = "[A-Za-z0-9+/=]{16,}";
    let notes = format!(r"({gap}+(Proc-Type|DEK-Info|Version|Comment): [^\n\\]*)*");
    let last_rows = format!("({gap}+[A-Za-z0-9+/=]{{1,15}}){{0,2}}{gap}*-----END");
    let private_key = format!(
        "-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----{notes}{gap}*\
         (?<secret>{row}({gap}+{row})*({last_rows})?)"
    );
    let given =
        r#"[\\"'\]*]{0,3}( *: *&?(str|string|String))?[ \t]*(:=|=>|\?=|:-|=|:\*\*|:)[ \t]*"#;
    let quoted = r#"[bru]?(\\?["'`]){1,3}(?<secret>[^"'`\\\n]+)\\?["'`]"#;
    let bare = r#"(?<secret>[^\s"'`\\,;&()\[\]{}<>]+)"#;
    // As in XML, a call, a Dockerfile, SQL, `.netrc` and a Kubernetes manifest.
    let beside = r#"(>|["'], *["']| +'?|["']?,?\s+["']?value["']?: *["']?)"#;
    let mut rules = vec![
        Rule::new("PRIVATE_KEY", &private_key, |_| true),
        Rule::new("API_KEY", r"\b(?<secret>sk-[\w-]{20,})", is_no_phrase),
    ];
    for (kind, shape) in SHAPES {
        rules.push(Rule::new(kind, &format!(r"\b(?<secret>{shape})"), |_| true));
    }
    rules.extend([
        Rule::new(
            NAMED,
            &format!(r#"(?i){SECRET_NAMES}{beside}(?<secret>[^\s"'`,;<>(){{}}]{{6,}})"#),
            is_written_out,
        ),
        // As a person says it to an agent.
        Rule::new(
            NAMED,
            &format!(r#"(?i){SECRET_NAMES} (is|was|to|should be):? ["'`]?(?<secret>[^\s"'`,;<>(){{}}]{{5,}}[^\s"'`,;<>(){{}}.])"#),
            is_written_out,
        ),
        Rule::new(NAMED, r"\bmysql\w* .*\B-p(?<secret>\S{4,})", is_written_out),
        Rule::new(
            NAMED,
            &format!(r#"(?m)^[-+ ]?(export )?[A-Z_]*(?i:{SECRET_NAMES})=(?<secret>[^\s"'`]+)\r?$"#),
            is_written_out,
        ),
        Rule::new(
            "TOKEN",
            r"(?i)\b(bearer|authorization\W+(basic|token)) +(?<secret>[\w.~+/=-]{8,})",
            is_no_phrase,
        ),
        Rule::new(
            "TOKEN",
            r"(hooks\.slack\.com/services|/api/webhooks)/(?<secret>[\w/-]{20,})",
            is_no_phrase,
        ),
        Rule::new(
            NAMED,
            r#"://[^\s/:@]*:(?<secret>[^\s/"']+|[^\s/"'0-9][^\s"'@]*)@"#,
            is_literal,
        ),
        Rule::new(
            NAMED,
            r#"\bcurl\b.* (-u|--user) *["']?[^\s:]+:(?<secret>[^\s"']+)"#,
            is_literal,
        ),
        Rule::new(
            NAMED,
            r#"--(password|token|api-key|secret) +["']?(?<secret>[^\s"']+)"#,
            is_written_out,
        ),
        Rule::new(
            NAMED,
            &format!("(?i)(?<name>{SECRET_NAMES}){given}{quoted}"),
            is_quoted_secret,
        ),
        Rule::new(
            NAMED,
            &format!("(?i)(?<name>{SECRET_NAMES})(?<sign>{given}){bare}"),
            is_bare_secret,
        ),
        Rule::new(
            NAMED,
            &format!(r#"(?i)key{given}["']?(?<secret>[\w+/=-]{{24,}})"#),
            |found| is_random(found.secret),
        ),
        // These two lengths are those of commits and digests.
        Rule::new("HEX_SECRET", r"\b(?<secret>[0-9a-fA-F]{32,})\b", |found| {
            ![40, 64].contains(&found.secret.len())
        }),
    ]);
    rules
});

/// In a file of secrets, every value is one. A line may start with the sign of a diff.
static VALUE: LazyLock<Rule> = LazyLock::new(|| {
    let name = r"[ \t#]*(export +)?[\w.-]+[ \t]*[=:][ \t]*";
    let pattern = format!(r"(?m)^(?<name>[-+ ]?{name}|--- |\+\+\+ |[-+ ]?)(?<secret>[^\r\n]*)");
    Rule::new(NAMED, &pattern, is_in_dotenv)
});
/// A diff can show the middle of a key, without the line that announces it.
static KEY_ROW: LazyLock<Rule> =
    LazyLock::new(|| Rule::new("PRIVATE_KEY", r"(?<secret>[A-Za-z0-9+/=]{40,})", |_| true));

impl Rule {
    fn new(kind: &'static str, pattern: &str, test: fn(&Found) -> bool) -> Self {
        let pattern = RegexBuilder::new(pattern).unicode(false).build();
        let pattern = pattern.expect("the patterns are constants");
        Self {
            kind,
            pattern,
            test,
        }
    }

    fn find(&self, text: &str) -> impl Iterator<Item = Secret> {
        let found = self.pattern.captures_iter(text.as_bytes());
        found.filter_map(move |parts| {
            let place = parts.name("secret")?.range();
            let found = Found {
                name: group(text, &parts, "name"),
                sign: group(text, &parts, "sign"),
                secret: group(text, &parts, "secret"),
                rest: text.get(place.end..)?,
            };
            (self.test)(&found).then_some(Secret {
                place,
                kind: self.kind,
            })
        })
    }
}

/// Empty if the pattern has no group of that name.
fn group<'a>(text: &'a str, parts: &Captures, name: &str) -> &'a str {
    let part = parts.name(name).and_then(|part| text.get(part.range()));
    part.unwrap_or("")
}

/// The secrets in a text, in order and apart from each other. `path` is its file, or empty.
pub fn find(path: &str, text: &str) -> Vec<Secret> {
    let name = file_name(path);
    let is_key = name.starts_with("id_") || name.ends_with(".pem") || name.ends_with(".key");
    let rules = RULES.iter();
    let rules = rules.chain(is_dotenv(name).then(|| &*VALUE));
    let rules = rules.chain(is_key.then(|| &*KEY_ROW));
    apart(rules.flat_map(|rule| rule.find(text)).collect())
}

/// Puts secrets in order, and joins those that overlap.
pub fn apart(mut found: Vec<Secret>) -> Vec<Secret> {
    found.sort_by_key(|secret| secret.place.start);
    found.dedup_by(|later, earlier| {
        let overlaps = later.place.start < earlier.place.end;
        if overlaps {
            earlier.place.end = earlier.place.end.max(later.place.end);
        }
        overlaps
    });
    found
}

/// The secrets themselves, as a program that had read the text would print them. Very short ones
/// are left out, since they would match anywhere.
pub fn values(path: &str, text: &str) -> Vec<String> {
    const COMMON: [&str; 5] = [
        "localhost",
        "127.0.0.1",
        "development",
        "production",
        "staging",
    ];
    // The password in an address is a secret by itself, too.
    let found = find(path, text).into_iter().chain(find("", text));
    let lines = found
        .filter_map(|secret| text.get(secret.place))
        .flat_map(str::lines);
    let uncommented = lines.filter_map(|value| value.split(" #").next());
    let values = uncommented.map(|value| value.trim().trim_matches(['"', '\'']));
    values
        .filter(|value| value.len() >= 6 && !COMMON.contains(value))
        .map(str::to_owned)
        .collect()
}

/// A line with no name goes on from a value above, unless it is a comment or a diff's own.
fn is_in_dotenv(found: &Found) -> bool {
    let others = ["#", "@@ ", "diff ", "new file", "deleted file", "\\ No"];
    let is_other = found.name.len() < 2
        && others
            .iter()
            .any(|start| found.secret.trim_start().starts_with(start));
    let is_header = matches!(found.name, "--- " | "+++ ");
    !(is_other
        || is_header
        || found.secret.trim().is_empty()
        || found.secret.starts_with("[REDACTED"))
}

pub fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// Keys mix digits into their letters, and names such as `cache_v2_entry` keep them apart.
fn is_random(text: &str) -> bool {
    let pairs = text.as_bytes().windows(2);
    pairs
        .filter(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic())
        .count()
        >= 3
}

/// "Bearer authentication" and "sk-learn-pipeline-helpers" are words.
fn is_no_phrase(found: &Found) -> bool {
    let secret = found.secret;
    let is_words = secret
        .chars()
        .skip(1)
        .all(|c| c.is_ascii_lowercase() || "-.".contains(c));
    !is_words && is_literal(found)
}

/// Whether the value stands there itself, and not a variable, a template or a blank to fill in.
fn is_literal(found: &Found) -> bool {
    let secret = found.secret;
    let lower = secret.to_lowercase();
    let is_variable =
        secret.contains('_') && secret.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let is_blank = ["{", "<", "%", "[", "*", "+", "...", "xxx", "your"]
        .iter()
        .any(|start| lower.starts_with(start));
    let is_expanded = secret.starts_with('$')
        && !(has_digit(secret)
            && secret.contains(char::is_lowercase)
            && secret.contains(char::is_uppercase));
    let is_template =
        ["${", "{{", "$("].iter().any(|mark| secret.contains(mark)) && !is_random(secret);
    let is_no_value = secret.len() < 4 || is_among(&lower, NO_VALUES);
    !(is_variable || is_blank || is_expanded || is_template || is_no_value)
}

/// With no sign before it, a plain word or number is more often the rest of a sentence.
fn is_written_out(found: &Found) -> bool {
    is_literal(found)
        && has_digit(found.secret)
        && found.secret.contains(char::is_alphabetic)
        && !is_path(found.secret)
}

fn names_a_secret(text: &str) -> bool {
    let lower = text.to_lowercase();
    ["pass", "pwd", "secret", "token", "key", "cred"]
        .iter()
        .any(|word| lower.contains(word))
}

fn is_path(text: &str) -> bool {
    ["/", "./", "../", "~/", "http"]
        .iter()
        .any(|start| text.starts_with(start))
        && !is_random(text)
}

/// Only a password can have spaces, and then only a few plain words.
fn is_quoted_secret(found: &Found) -> bool {
    let secret = found.secret;
    let is_words = secret
        .chars()
        .all(|c| c.is_alphanumeric() || " -".contains(c))
        && !names_a_secret(secret);
    let is_passphrase = found.name.to_lowercase().starts_with("pass")
        && secret.len() <= 40
        && (is_words || (has_digit(secret) && !secret.contains(['|', '/'])));
    is_literal(found) && !is_path(secret) && (!secret.contains(' ') || is_passphrase)
}

/// Without quotes, `password = swordfish1` is a setting, and `password = read(file)` is code.
fn is_bare_secret(found: &Found) -> bool {
    let secret = found.secret;
    let is_count = secret.len() < 8
        && secret.chars().all(|c| c.is_ascii_digit())
        && found.name.eq_ignore_ascii_case("token");
    if is_count || is_expression(found) || !is_literal(found) || is_path(secret) {
        return false;
    }
    // As `self.token` and `new_password2` are.
    let is_variable =
        secret.contains(['.', ':', '_']) && names_a_secret(secret) && !is_random(secret);
    !is_variable && (has_digit(secret) || (stands_alone(found) && !names_a_secret(secret)))
}

fn is_expression(found: &Found) -> bool {
    let has_operand = found.rest.starts_with(['[', '<', '{', '"', '\''])
        && !has_digit(found.secret)
        && found.sign.contains(' ');
    has_operand
        || found.rest.starts_with(['(', '[']) && !is_random(found.secret)
        || found.secret.starts_with(['=', ':', '!', '-', '|'])
}

/// A plain word is a value in `PASSWORD=word`, and in `password: word` at the end of a line.
fn stands_alone(found: &Found) -> bool {
    let rest = found.rest.trim_start_matches(' ');
    match found.sign.trim_start_matches(['"', '\'']) {
        "=" => !rest.starts_with([',', ')']),
        ": " | ":" => rest.is_empty() || rest.starts_with(['\r', '\n', '#']),
        _ => false,
    }
}

//! Taking secrets out of text that goes to a model or into a file.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use scan::likely_secrets::{self, Secret};
use serde::Serialize;
use serde_json::{Value, json};

/// Each of them costs a search of every text.
const MOST_TELLING: usize = 200;

static LABEL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[[A-Z][A-Z_0-9]+\]").expect("the pattern is a constant"));

/// Text with no secret in it that we can recognise. A model is sent nothing else.
#[derive(Clone, Debug, Serialize)]
pub struct Masked(String);

impl Masked {
    pub fn of(text: &str) -> Self {
        Mask::default().text(text)
    }

    pub fn of_json(value: &impl Serialize) -> Self {
        Mask::default().json(value)
    }
}

impl std::ops::Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for Masked {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self)
    }
}

impl FromIterator<Masked> for Masked {
    fn from_iter<T: IntoIterator<Item = Masked>>(parts: T) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

/// Gives each secret a label, such as `[AWS_KEY]` and then `[AWS_KEY_2]`. A secret keeps its label,
/// so a reader can still tell whether two are the same.
#[derive(Clone, Default)]
pub struct Mask {
    labels: HashMap<String, String>,
    secrets: HashMap<String, String>,
    counts: HashMap<&'static str, usize>,
    /// The secrets that are hidden wherever they turn up again, with their kinds.
    telling: Vec<(String, &'static str)>,
    numbers_the_first: bool,
}

impl Mask {
    /// Its labels all have a number. A model may write `[REDACTED]` by itself, and means no secret then.
    pub fn for_restoring() -> Self {
        Self {
            numbers_the_first: true,
            ..Self::default()
        }
    }

    pub fn text(&mut self, text: &str) -> Masked {
        Masked(self.file("", text))
    }

    /// The same for the text of a file, whose name may say that it holds nothing but secrets.
    pub fn file(&mut self, path: &str, text: &str) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for Secret { place, kind } in self.find(path, text) {
            if let (Some(before), Some(secret)) =
                (text.get(done..place.start), text.get(place.clone()))
            {
                masked += before;
                masked += self.label(secret, kind);
                done = place.end;
            }
        }
        masked + &text[done..]
    }

    /// Each string is masked before it is escaped, since the escapes would hide its shape.
    pub fn json(&mut self, value: &impl Serialize) -> Masked {
        let mut value = json!(value);
        let mut pending = vec![&mut value];
        while let Some(part) = pending.pop() {
            match part {
                Value::String(text) => *text = self.file("", text),
                Value::Array(items) => pending.extend(items.iter_mut().rev()),
                Value::Object(fields) => pending.extend(fields.values_mut().rev()),
                _ => {}
            }
        }
        Masked(format!("{value:#}"))
    }

    /// What a model would have written if it had seen the secrets. It is for use on this machine.
    pub fn restore(&self, text: &str) -> String {
        let restored = LABEL.replace_all(text, |label: &Captures| {
            let secret = self.secrets.get(&label[0]);
            secret.map_or(&label[0], String::as_str).to_owned()
        });
        restored.into_owned()
    }

    fn find(&mut self, path: &str, text: &str) -> Vec<Secret> {
        let mut found = likely_secrets::find(path, text);
        for secret in &found {
            if let Some(value) = text
                .get(secret.place.clone())
                .filter(|value| is_telling(value))
                && let known = (value.to_owned(), secret.kind)
                && self.telling.len() < MOST_TELLING
                && !self.telling.contains(&known)
            {
                self.telling.push(known);
            }
        }
        for (value, kind) in &self.telling {
            let again = text.match_indices(value.as_str());
            found.extend(again.map(|(at, _)| Secret {
                place: at..at + value.len(),
                kind,
            }));
        }
        likely_secrets::apart(found)
    }

    fn label(&mut self, secret: &str, kind: &'static str) -> &str {
        self.labels.entry(secret.to_owned()).or_insert_with(|| {
            let count = self.counts.entry(kind).or_default();
            *count += 1;
            let label = match *count {
                1 if !self.numbers_the_first => format!("[{kind}]"),
                number => format!("[{kind}_{number}]"),
            };
            self.secrets.insert(label.clone(), secret.to_owned());
            label
        })
    }
}

/// Whether a secret is one wherever it stands. A plain word, such as the password "postgres", also
/// has other uses.
fn is_telling(secret: &str) -> bool {
    secret.len() >= 6 && likely_secrets::has_digit(secret) && secret.contains(char::is_alphabetic)
}

/// For a message or a log.
pub fn redact(text: &str) -> String {
    Mask::default().file("", text)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `⏎` is a line break. `«` and `»` mark a secret, and a `·` in one keeps scanners off it.
    fn table(text: &str) -> impl Iterator<Item = String> {
        let lines = text
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with("# "));
        lines.map(|line| line.replace('⏎', "\n"))
    }

    #[test]
    fn a_secret_goes_and_all_around_it_stays() {
        for line in table(include_str!("../../../tests/fixtures/secrets.txt")) {
            let (before, rest) = line.split_once('«').unwrap();
            let (secret, after) = rest.split_once('»').unwrap();
            let text = [before, &secret.replace('·', ""), after].concat();
            let mut mask = Mask::default();
            let masked = mask.text(&text);
            assert_eq!(LABEL.replace(&masked, "…"), [before, "…", after].concat());
            assert_eq!(mask.restore(&masked), text);
            assert_eq!(redact(&masked), *masked, "masking twice changes nothing");
        }
    }

    #[test]
    fn code_and_prose_about_secrets_stay_as_they_are() {
        let lines = table(include_str!("../../../tests/fixtures/no-secrets.txt"));
        let spoilt = lines
            .filter(|line| redact(line) != *line)
            .map(|line| redact(&line));
        assert_eq!(Vec::from_iter(spoilt), [""; 0]);
    }

    #[test]
    fn two_secrets_can_be_told_apart() {
        assert_eq!(
            redact("token=one11 token=two22 secret=one11"),
            "token=[REDACTED] token=[REDACTED_2] secret=[REDACTED]"
        );
    }

    #[test]
    fn a_secret_is_hidden_where_it_turns_up_again() {
        let masked =
            redact("connect(hunter22, postgres); password = 'hunter22'; secret = 'postgres'");
        assert_eq!(
            masked,
            "connect([REDACTED], postgres); password = '[REDACTED]'; secret = '[REDACTED_2]'"
        );
    }

    #[test]
    fn a_models_own_word_for_a_secret_is_not_restored() {
        let mut mask = Mask::for_restoring();
        assert_eq!(&*mask.text("token=one11"), "token=[REDACTED_1]");
        assert_eq!(mask.restore("[REDACTED] [REDACTED_1]"), "[REDACTED] one11");
    }

    #[test]
    fn every_value_of_a_dotenv_file_is_a_secret() {
        let text = "# The database\nexport DATABASE=plain words\r\n# OLD-DB: \"one\ntwo\"\n";
        let masked = |path| Mask::default().file(path, text);
        assert_eq!(
            masked("app/.env.local"),
            "# The database\nexport DATABASE=[REDACTED]\r\n# OLD-DB: [REDACTED_2]\n[REDACTED_3]\n"
        );
        assert_eq!(masked(".env.example"), text);
    }

    #[test]
    fn a_secret_in_json_is_found_through_the_escapes() {
        let masked = Masked::of_json(&serde_json::json!(["a\npassword = \"two words\"\nb"]));
        assert!(
            masked.contains(r#""a\npassword = \"[REDACTED]\"\nb""#),
            "{masked:?}"
        );
    }
}

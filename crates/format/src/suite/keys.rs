//! A JSON object that remembers which of its keys were read, so that none is dropped in silence.

use serde_json::Value;

/// These describe a case to people, and change neither the task nor its grade.
const LABELS: &str = "id name title description summary note notes comment comments why reason rationale purpose \
    tag tags category categories group kind type difficulty priority source author version date created updated \
    schema skill skills skillname skillpath evalid evalname testid modelwritten passed evidence";

/// The entries of an object that have not been read yet.
pub struct Keys<'a>(Vec<(&'a str, &'a Value)>);

/// `expectedOutput`, `Expected-Output` and `expected_output` are all `expectedoutput`.
pub fn plain(key: &str) -> String {
    let letters = key.chars().filter(|letter| letter.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

impl<'a> Keys<'a> {
    /// Anything but an object has no keys.
    pub fn of(object: &'a Value) -> Self {
        let entries = object.as_object().into_iter().flatten();
        Self(entries.map(|(key, value)| (key.as_str(), value)).collect())
    }

    /// The value under a key, which stays unread.
    pub fn peek(&self, name: &str) -> Option<&'a Value> {
        let entry = self.0.iter().find(|(key, _)| plain(key) == name);
        entry.map(|(_, value)| *value)
    }

    /// The values under all of these names, in their order. Spaces separate the names.
    pub fn all(&mut self, names: &str) -> Vec<&'a Value> {
        let mut found = Vec::new();
        for name in names.split_whitespace() {
            let named = self.0.extract_if(.., |(key, _)| plain(key) == name);
            found.extend(
                named
                    .map(|(_, value)| value)
                    .filter(|value| !value.is_null()),
            );
        }
        found
    }

    /// The first value under these names that `read` accepts. The others stay unread.
    pub fn first<T>(&mut self, names: &str, read: impl Fn(&'a Value) -> Option<T>) -> Option<T> {
        for name in names.split_whitespace() {
            let mut entries = self.0.iter().enumerate();
            let found = entries.find_map(|(place, (key, value))| {
                Some((place, (plain(key) == name).then(|| read(value))??))
            });
            if let Some((place, found)) = found {
                self.0.remove(place);
                return Some(found);
            }
        }
        None
    }

    pub fn words(&mut self, names: &str) -> Option<String> {
        self.first(names, as_words)
    }

    /// The entries that say something, are no mere label, and were not read.
    pub fn unread(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.0
            .into_iter()
            .filter(|(key, value)| !is_blank(value) && !base::text::is_among(&plain(key), LABELS))
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

pub fn as_words(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

pub fn as_truth(value: &Value) -> Option<bool> {
    let spelled = as_words(value).unwrap_or_else(|| value.to_string());
    spelled.to_lowercase().parse().ok()
}

/// One value stands for a list of one.
pub fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

//! One run as a person sees it: the exit code, the output and the errors.

use std::sync::LazyLock;

use regex::Regex;

use crate::support::World;

/// What differs from one run to the next, and what stands in its place. The order matters.
const VARYING: &[(&str, &str)] = &[
    (
        r"(?s)-----BEGIN PGP PUBLIC KEY BLOCK-----.*?KEY BLOCK-----",
        "[KEY]",
    ),
    (r"\d{4}-\d\d-\d\d at \d\d:\d\d UTC", "[TIME]"),
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[TIME]"),
    // A second rejection within one second gets a number.
    (r"\d{8}T\d{6}(-\d+)?", "[TIME]"),
    (r"\d{4}-\d\d-\d\d", "[DATE]"),
    (r"(skill-patch-try-|sp-demo)\w{6}", "[TEMPORARY]"),
    (r"\b[0-9A-F]{40}\b", "[FINGERPRINT]"),
    (r"\b[0-9a-f]{64}\b", "[HASH]"),
    (r"\b[0-9a-f]{8,40}\b", "[ID]"),
    (r"took \d+ s", "took [SECONDS]"),
    // Nobody sees spaces at the end of a line, and editors remove them.
    (r"(?m) +$", ""),
];

static MASKS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let compiled = VARYING.iter();
    compiled
        .map(|(pattern, mask)| (Regex::new(pattern).unwrap(), *mask))
        .collect()
});

impl World {
    /// Runs a script, and returns what it shows.
    pub fn shows(&self, script: &str) -> String {
        let run = self.run(script);
        self.screen(run.code, &run.out, &run.err)
    }

    /// A stream that stayed empty is left out.
    pub fn screen(&self, code: i32, out: &str, err: &str) -> String {
        let mut screen = format!("exit: {code}\n");
        for (name, text) in [("stdout", out), ("stderr", err)] {
            if !text.is_empty() {
                screen += &format!("--- {name}\n{}\n", text.trim_end());
            }
        }
        self.masked(&screen)
    }

    fn masked(&self, text: &str) -> String {
        let mut text = text.replace(self.home().to_str().unwrap(), "[HOME]");
        for (pattern, mask) in MASKS.iter() {
            text = pattern.replace_all(&text, *mask).into_owned();
        }
        text
    }
}

//! One word of a command, after expansion.

/// Stands for a part that the text does not tell, such as an unknown variable. No real path holds it.
pub const UNKNOWN: char = '\u{FFFF}';

/// Which files a word stands for.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum StandsFor {
    #[default]
    Itself,
    /// Those that match its unquoted wildcards.
    Glob,
    /// Those below it that a search such as `find` picks by these name patterns.
    Named(Vec<String>),
    /// Some of those below it, picked in a way that the text does not tell.
    Some,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    pub text: String,
    pub stands_for: StandsFor,
}

impl Word {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            stands_for: StandsFor::Itself,
        }
    }

    pub fn unknown() -> Self {
        Self::new(UNKNOWN)
    }

    /// Words of which not even the number is known.
    pub fn any_number() -> Self {
        Self {
            stands_for: StandsFor::Some,
            ..Self::unknown()
        }
    }

    /// Another text that expands in the same way.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            stands_for: self.stands_for.clone(),
        }
    }

    /// The word as a path from the top of the file system, for a command that runs in `folder`.
    pub fn in_folder(&self, folder: &str) -> Self {
        if self.text.starts_with(['/', UNKNOWN]) {
            self.clone()
        } else {
            self.with_text(format!("{folder}/{}", self.text))
        }
    }

    pub(super) fn followed_by(&self, next: &Self) -> Self {
        let stands_for = if self.stands_for == StandsFor::Itself {
            &next.stands_for
        } else {
            &self.stands_for
        };
        Self {
            text: format!("{}{}", self.text, next.text),
            stands_for: stands_for.clone(),
        }
    }
}

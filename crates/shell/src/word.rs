//! One word of a command, after expansion.

/// Stands for a part that the text does not tell, such as an unknown variable. No real path holds it.
pub const UNKNOWN: char = '\u{FFFF}';

/// Which files a word stands for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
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

/// One argument as a program would get it, or a pattern for several.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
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

    pub(crate) fn unknown() -> Self {
        Self::new(UNKNOWN)
    }

    /// Words of which not even the number is known.
    pub(crate) fn any_number() -> Self {
        Self::unknown().standing_for(StandsFor::Some)
    }

    pub(crate) fn standing_for(&self, stands_for: StandsFor) -> Self {
        let text = self.text.clone();
        Self { text, stands_for }
    }

    pub(crate) fn is_itself(&self) -> bool {
        self.stands_for == StandsFor::Itself
    }

    pub(crate) fn has_unknown(&self) -> bool {
        self.text.contains(UNKNOWN)
    }

    /// Whether it may turn into several words, of which any could be an option.
    pub(crate) fn may_split(&self) -> bool {
        !self.is_itself() && (self.has_unknown() || self.text.starts_with(['*', '?', '[', '-']))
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

    pub(crate) fn followed_by(&self, next: &Self) -> Self {
        let pattern = if self.is_itself() { next } else { self };
        pattern.with_text(format!("{}{}", self.text, next.text))
    }
}

/// The words' texts, with spaces between.
pub fn joined(words: &[Word]) -> String {
    Vec::from_iter(words.iter().map(|word| word.text.as_str())).join(" ")
}

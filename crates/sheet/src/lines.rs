//! What a review is made of, whatever it is written for.

/// What a piece of a line is. Each format has its own look for it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tone {
    Plain,
    Bold,
    Dim,
    /// A line's number.
    Margin,
    Place,
    Added,
    Removed,
    AddedWord,
    RemovedWord,
    Good,
    Warning,
    Bad,
}

/// Its text is as the skill has it. A format spells out what is unseen.
#[derive(Clone, Default)]
pub(crate) struct Line(pub Vec<(Tone, String)>);

impl Line {
    pub fn of(tone: Tone, text: impl Into<String>) -> Self {
        Self::default().and(tone, text)
    }

    pub fn and(mut self, tone: Tone, text: impl Into<String>) -> Self {
        self.0.push((tone, text.into()));
        self
    }

    /// Somebody else's words, set off so that they cannot pass for ours.
    pub fn quoted(text: &str) -> Self {
        Self::of(Tone::Dim, "  │ ").and(Tone::Plain, text)
    }

    /// A line of a review's ending.
    pub fn fact(tone: Tone, name: &str, value: impl Into<String>) -> Self {
        Self::of(Tone::Bold, format!("{name:<11}")).and(tone, value)
    }
}

/// One file's diff, or a list that the summary had no room for.
pub(crate) struct Section {
    pub heading: Line,
    pub lines: Vec<Line>,
}

/// One review, laid out and not yet written.
pub struct Sheet {
    pub(crate) summary: Vec<Line>,
    pub(crate) sections: Vec<Section>,
    /// The ending, which stands just above the prompt.
    pub(crate) facts: Vec<Line>,
}

impl Sheet {
    pub(crate) fn titled(title: String) -> Self {
        Self {
            summary: vec![Line::of(Tone::Bold, title)],
            sections: Vec::new(),
            facts: Vec::new(),
        }
    }

    /// Adds a line to the ending.
    pub fn fact(&mut self, name: &str, text: impl Into<String>) -> &mut Self {
        self.facts.push(Line::fact(Tone::Plain, name, text));
        self
    }

    /// Adds a line to the ending that should give the reader pause.
    pub fn warning(&mut self, name: &str, text: impl Into<String>) -> &mut Self {
        self.facts.push(Line::fact(Tone::Warning, name, text));
        self
    }

    /// Adds a list below the changes, unless it is empty.
    pub fn list(&mut self, title: &str, items: impl IntoIterator<Item = String>) {
        let indented = items.into_iter().map(|item| format!("  {item}"));
        self.add_section(
            title,
            indented.map(|text| Line::of(Tone::Plain, text)).collect(),
        );
    }

    pub(crate) fn add_section(&mut self, title: &str, lines: Vec<Line>) {
        if !lines.is_empty() {
            let heading = Line::of(Tone::Bold, title);
            self.sections.push(Section { heading, lines });
        }
    }
}

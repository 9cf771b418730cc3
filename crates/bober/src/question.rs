//! What a checkpoint asks, what can be answered, and the exchange at the terminal.

/// What a person said at a checkpoint, or why nobody did.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Yes,
    /// Yes, but with this command instead.
    Modified(String),
    /// Go on without doing it.
    Skip,
    /// One of the question's further choices, with whatever the person wrote after it.
    Chose(&'static str, Option<String>),
    No(String),
    TimedOut,
    Interrupted,
}

impl Answer {
    pub fn describe(&self) -> String {
        match self {
            Self::Yes | Self::Modified(_) => "approved".to_owned(),
            Self::Skip => "skipped".to_owned(),
            Self::Chose(word, _) => format!("the answer was {word}"),
            Self::No(feedback) if feedback.is_empty() => "the answer was no".to_owned(),
            Self::No(feedback) => format!("the answer was no: {feedback}"),
            Self::TimedOut => "nobody answered in time".to_owned(),
            Self::Interrupted => "the run was interrupted".to_owned(),
        }
    }
}

/// What a checkpoint asks a person.
#[derive(Default)]
pub struct Question<'a> {
    /// Starts the checkpoint's id.
    pub kind: &'a str,
    /// What it is about. The asker has shown this in its own terminal; `pending` shows it to anybody else.
    pub about: Vec<String>,
    pub question: &'a str,
    /// The command that may be replaced by another.
    pub command: Option<&'a str>,
    /// What skipping means, if that is an answer.
    pub skip: Option<&'a str>,
    /// Further answers: a word, and what it means.
    pub choices: &'a [(&'static str, &'static str)],
    /// A bare `y`, as typed down a checklist, is not enough.
    pub is_grave: bool,
}

impl Question<'_> {
    /// The further answer that a word stands for, if it is offered.
    pub(crate) fn choice(&self, typed: &str, note: &str) -> Option<Answer> {
        let mut words = self.choices.iter().map(|(word, _)| *word);
        let word = words.find(|word| word.eq_ignore_ascii_case(typed))?;
        let note = Some(note.trim().to_owned()).filter(|note| !note.is_empty());
        Some(Answer::Chose(word, note))
    }

    /// The answers that can be typed, as a prompt lists them.
    fn menu(&self) -> String {
        let mut menu = String::from(match self.is_grave {
            true => "Type yes in full, [n]o",
            false => "[y]es, [n]o",
        });
        menu.extend(self.command.map(|_| ", [m]odify"));
        menu.extend(self.skip.map(|meaning| format!(", [s]kip ({meaning})")));
        for (word, meaning) in self.choices {
            menu += &format!(", {word} ({meaning})");
        }
        menu
    }
}

/// How far the exchange at the terminal has got.
pub(crate) enum Dialogue {
    Asking,
    /// The next line is a command to run in place of the one proposed.
    Editing,
    /// That command is asked about again before it counts.
    Confirming(String),
}

impl Dialogue {
    pub fn prompt(&self, question: &Question) -> String {
        match self {
            Self::Asking => format!("  {} {}:", question.question, question.menu()),
            Self::Editing => "  The command to run instead:".to_owned(),
            Self::Confirming(new) => format!("  Run `{new}` instead? {}:", question.menu()),
        }
    }

    /// Takes in a line. If that is no answer, the person is prompted again.
    pub fn hear(&mut self, question: &Question, line: &str) -> Option<Answer> {
        if let Self::Editing = self {
            *self = match line {
                "" => Self::Asking,
                new => Self::Confirming(new.to_owned()),
            };
            return None;
        }
        let yes = match self {
            Self::Confirming(new) => Answer::Modified(new.clone()),
            _ => Answer::Yes,
        };
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        match (word.to_lowercase().as_str(), rest) {
            ("yes" | "approve", "") => Some(yes),
            ("y", "") if !question.is_grave => Some(yes),
            ("n" | "no" | "reject", why) => Some(Answer::No(why.trim().to_owned())),
            ("s" | "skip", "") if question.skip.is_some() => Some(Answer::Skip),
            ("m" | "modify", "") if question.command.is_some() => {
                *self = Self::Editing;
                None
            }
            (word, note) => question.choice(word, note),
        }
    }
}

//! What a command line comes to, once it has been followed.

use base::text::file_name;
use base::text::is_among;

use crate::arguments::Arguments;
use crate::word::Word;

/// All that a command line would run, read and set.
#[derive(Debug, Default)]
pub struct Script {
    /// Every program in every branch, pipe stage, substitution and nested shell.
    pub calls: Vec<Call>,
    /// Those that only run another, such as `sudo`, `env` and `sh -c`, with their own arguments.
    pub wrappers: Vec<Call>,
    /// Files that redirections write.
    pub written: Vec<Word>,
    /// Files that redirections read.
    pub read: Vec<Word>,
    /// Every variable that is set, for one program or for the rest of the script.
    pub variables: Vec<(String, String)>,
    /// Some of it did not parse, so there may be more than this.
    pub garbled: bool,
}

/// One program that would run, with its wrappers taken off.
#[derive(Clone, Debug)]
pub struct Call {
    /// The program, then its arguments.
    pub words: Vec<Word>,
    /// The folder that it runs in.
    pub folder: String,
}

impl Call {
    /// The program's name without its folder.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| file_name(&word.text))
    }

    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or(&[])
    }

    /// The first argument, or the empty string.
    pub(crate) fn subcommand(&self) -> &str {
        self.words.get(1).map_or("", |word| &word.text)
    }

    /// `valued` lists the options that take a value.
    pub(crate) fn parse(&self, valued: &str) -> Arguments {
        Arguments::parse(self.arguments(), valued)
    }

    /// The operands, if no option takes a value.
    pub(crate) fn operands(&self) -> Vec<Word> {
        self.parse("").operands
    }

    /// Whether any of the listed words is an argument.
    pub(crate) fn has_word(&self, list: &str) -> bool {
        let mut words = self.arguments().iter();
        words.any(|word| is_among(&word.text, list))
    }
}

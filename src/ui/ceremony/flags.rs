//! The flags of every command that signs.

use std::io::IsTerminal;

use base::error::Result;
use base::text::quote;
use scan::Rule;

use crate::ui::drafting::accepted_rules;

#[derive(clap::Args, Clone, Default)]
pub struct Flags {
    /// Accept a scan rule, in the text that is signed; may be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    pub accept: Vec<String>,
    /// Refuse unless the review is the one that offered this digest; may be repeated
    #[arg(long, value_name = "DIGEST")]
    pub expect: Vec<String>,
    /// The phrase "I have read SP-NNN", in place of the prompt
    #[arg(long, value_name = "PHRASE")]
    pub confirm: Option<String>,
    /// The key to sign with: one of gpg's, or an SSH key's file [default: your key among the signers]
    #[arg(long, value_name = "KEY")]
    pub key: Option<String>,
    /// Commit just this change. No git hook is run
    #[arg(long)]
    pub commit: bool,
}

impl Flags {
    pub fn accepted(&self) -> Result<Vec<Rule>> {
        accepted_rules(&self.accept)
    }

    /// Whether there is no phrase, and no terminal at which to type one.
    pub fn has_nobody_to_ask(&self) -> bool {
        self.confirm.is_none() && !std::io::stdin().is_terminal()
    }

    /// A command with these flags again, but for the phrase and the digests.
    pub fn after(&self, command: &str, accepted: &[Rule]) -> String {
        let mut words = vec![command.to_owned()];
        words.extend(accepted.iter().map(|rule| option("--accept", rule.id())));
        words.extend(self.key.iter().map(|key| option("--key", key)));
        words.extend(self.commit.then(|| "--commit".to_owned()));
        words.join(" ")
    }
}

/// An option on one line, whose value cannot be taken for another option.
pub fn option(name: &str, value: &str) -> String {
    let value = Vec::from_iter(value.split_whitespace()).join(" ");
    let between = if value.starts_with('-') { "=" } else { " " };
    format!("{name}{between}{}", quote(&value))
}

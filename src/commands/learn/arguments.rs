//! The command line of `learn`.

use learn::Scope;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch learn --list
  skill-patch learn review
  skill-patch learn review --correction 'Say which tests you ran'
  skill-patch learn review --lessons .claude/lessons/review --adapter local")]
pub struct Arguments {
    /// The skill [default: the one with the most corrections]
    pub skill: Option<String>,
    /// Only list what went wrong. This asks no model, and sends nothing
    #[arg(long, conflicts_with_all = ["correction", "lessons", "yes"])]
    pub list: bool,
    /// Take this episode of the list; may be repeated [default: the newest three not yet tried]
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub episode: Vec<String>,
    /// Take the conversation that this is run from, or else the latest
    #[arg(long)]
    pub here: bool,
    /// Also read runs that a program started, such as those of `claude -p`
    #[arg(long)]
    pub headless: bool,
    /// Take whatever was said after a load for a correction
    #[arg(long)]
    pub any_reply: bool,
    /// Take these words, and no transcript
    #[arg(long, value_name = "WORDS", requires = "skill", conflicts_with_all = ["episode", "here", "lessons"],
        value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub correction: Option<String>,
    /// Take these lessons, and no transcript: files, folders or globs of .md and .json
    #[arg(long, num_args = 1.., requires = "skill", conflicts_with_all = ["episode", "here"])]
    pub lessons: Vec<String>,
    /// Send what is shown, without asking
    #[arg(long)]
    pub yes: bool,
    #[command(flatten)]
    pub settings: eval::Settings,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Arguments {
    pub fn scope(&self) -> Scope {
        match (self.here, self.headless) {
            (true, _) => Scope::Here,
            (_, true) => Scope::WithHeadless,
            _ => Scope::Attended,
        }
    }
}

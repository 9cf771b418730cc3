//! The command line of `eval`.

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch eval SP-001 --markdown
  skill-patch eval --all
  skill-patch eval --skill review --suggest
  skill-patch eval --skill review --adapter local --write-lessons
  skill-patch eval SP-001 --judge-mode both --judge-adapter auto")]
pub struct Arguments {
    /// A proposal, or the path of one benchmark or one file of evals
    #[arg(value_name = "SP-NNN|FILE", required_unless_present_any = ["skill", "all"])]
    pub subject: Option<String>,
    /// Score this skill as it stands
    #[arg(long)]
    pub skill: Option<String>,
    /// Measure every proposal that is in shadow
    #[arg(long, conflicts_with_all = ["subject", "skill"])]
    pub all: bool,
    /// Have the model draft evals for the skill, as a proposal
    #[arg(long, requires = "skill", conflicts_with_all = ["subject", "all", "markdown"])]
    pub suggest: bool,
    #[command(flatten)]
    pub settings: eval::Settings,
    /// Write a lesson for each failed task, trigger and scenario, under .claude/lessons
    #[arg(long)]
    pub write_lessons: bool,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    pub markdown: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

//! `update`: brings what the sources have signed, and makes live what has waited.

use base::error::Result;
use checkout::{Project, Rule};
use owner::staging::Committed;
use sources::Update;
use system::terminal::{self, tell};

use crate::ui::exit::Exit;
use crate::ui::lifecycle::locked;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch update --commit
  skill-patch update --commit --markdown > review.md")]
pub struct Arguments {
    /// The sources to update [default: all]
    #[arg(value_name = "SOURCE")]
    names: Vec<String>,
    /// Commit just this change. No git hook is run
    #[arg(long)]
    commit: bool,
    /// Print the review as Markdown, for a pull request's description
    #[arg(long)]
    markdown: bool,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let (project, _lock) = locked()?;
    if project.policy()?.settings.sources.is_empty() {
        tell("this repository follows no source; the Owner adds one with: skill-patch add URL");
        return Ok(Exit::Done);
    }
    let update = Update::of(&project, &arguments.names)?;
    let news = update.news()?;
    let (has_news, message) = (!news.is_empty(), news.message());
    let committed = update.carry_out(arguments.commit.then_some(&message))?;

    let mut sheet = news.sheet();
    if arguments.markdown && has_news {
        for problem in update.warnings.iter().chain(&update.failures) {
            sheet.warning("left out", &problem.message);
        }
        terminal::raw(sheet.markdown().as_bytes());
    } else if has_news {
        sheet.print();
    }
    update.warnings.iter().for_each(terminal::warn);
    warn_of_banned(&project.reopen()?)?;
    update.failures.iter().for_each(terminal::error);
    match committed {
        Committed::Yes => tell("the update is committed"),
        Committed::Staged => tell("the update is staged; to finish the merge: git commit"),
        Committed::No if has_news => tell("to commit it: skill-patch update --commit"),
        Committed::No if update.failures.is_empty() => tell("nothing is new"),
        Committed::No => {}
    }
    Ok(if update.failures.is_empty() {
        Exit::Done
    } else {
        Exit::Failed
    })
}

/// A ban may hit a text that is not the source's to replace.
fn warn_of_banned(project: &Project) -> Result<()> {
    let findings = project.findings()?.into_iter();
    for finding in findings.filter(|finding| finding.rule == Rule::Revoked) {
        terminal::warn(&finding.to_error());
    }
    Ok(())
}

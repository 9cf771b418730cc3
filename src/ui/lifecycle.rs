//! What the commands about one proposal have in common: its argument, the phrase, and the words
//! for when it can be promoted.

use base::error::{Error, Mistake, Result};
use base::text::{count, moment};
use checkout::Project;
use format::{ProposalId, ProposalName, Status, Time};
use owner::proposals::{Dossier, Store};
use system::terminal;

use super::evidence::{self, Lack};

/// The proposal that a command is about.
#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct ProposalArgument {
    /// The proposal's id, or its file name where two share an id
    #[arg(value_name = "SP-NNN")]
    id: Option<String>,
    /// The same, as an option
    #[arg(long, value_name = "SP-NNN")]
    proposal: Option<String>,
}

impl ProposalArgument {
    pub fn find(&self, project: &Project) -> Result<ProposalName> {
        Store::open(project)?.find(self.as_given())
    }

    pub fn as_given(&self) -> &str {
        let given = self.id.as_deref().or(self.proposal.as_deref());
        given.unwrap_or_default()
    }
}

/// When a proposal can be promoted, in words.
pub fn outlook(project: &Project, dossier: &Dossier) -> String {
    if let Err(error) = &dossier.contents {
        return format!("never: {}", error.message);
    }
    if dossier.fails_the_scan() {
        return "never: it fails the scan".to_owned();
    }
    let lack = evidence::lack(project, dossier);
    if dossier.stored.status == Status::Shadow {
        let when = promotable(dossier.waits_until(project.now), lack);
        return match dossier.built_on.last() {
            Some(earlier) => format!("{when}, after {earlier}"),
            None => when,
        };
    }
    let settings = &dossier.policy.settings;
    let signatures = count(settings.threshold, "signature");
    let stored = &dossier.stored;
    let never_waits = stored.units.contains(&format::Unit::Policy)
        || stored
            .statement()
            .is_some_and(|statement| statement.ready.is_none());
    if never_waits {
        return format!("in force once it has {signatures}");
    }
    let when = match settings.soak_days {
        0 => format!("once it has {signatures}"),
        days => format!("{} after it has {signatures}", count(days.into(), "day")),
    };
    match lack {
        Some(lack) => format!("{when}, if it passes {}", lack.source),
        None => when,
    }
}

/// When a signed proposal can be promoted, given the end of its wait if that lies ahead.
pub fn promotable(waits_until: Option<Time>, lack: Option<Lack>) -> String {
    match (waits_until.map(moment), lack.map(|lack| lack.source)) {
        (None, None) => "can be promoted now".to_owned(),
        (Some(time), None) => format!("can be promoted on {time}"),
        (None, Some(source)) => format!("can be promoted once it passes {source}"),
        (Some(time), Some(source)) => format!("can be promoted on {time}, if it passes {source}"),
    }
}

/// The command that makes a waiting proposal live at once.
pub fn waiver_of(dossier: &Dossier) -> String {
    format!("skill-patch sign {} --now --reason \"...\"", dossier.handle)
}

/// Checks the phrase, and asks for it if it was not given.
pub fn confirm(id: ProposalId, given: Option<&str>) -> Result<()> {
    let phrase = id.phrase();
    let typed = given
        .map(str::to_owned)
        .or_else(|| terminal::ask(format!("To go on, type \"{phrase}\":")));
    if typed.as_deref() == Some(&phrase) {
        return Ok(());
    }
    let message = format!("the phrase must be exactly \"{phrase}\"");
    let help = format!("read its review, then pass: --confirm \"{phrase}\"");
    Err(Error::new(Mistake::Phrase, message).help(help))
}

/// The project as it is once no other command of ours is changing it, and the lock that keeps it so.
pub fn locked() -> Result<(Project, std::fs::File)> {
    let project = Project::here()?;
    let lock = project.lock()?;
    Ok((project.reopen()?, lock))
}

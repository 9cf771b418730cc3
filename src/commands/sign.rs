//! `sign`: the Owner's edits, or proposals that others drafted.

use base::error::{Error, Kind, Mistake, Result};
use base::text::{file_name, quote};
use ceremony::{Draft, Next, Review, checked_reason, proposal_named};
use checkout::Project;
use format::ProposalName;
use system::terminal;

use crate::ui::ceremony::{Flags, conclude, hold, offer, option, resume, show};
use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch sign --commit                                 your edits, to wait seven days
  skill-patch sign review --now --reason \"A typo\" --commit  one skill, live at once
  skill-patch sign SP-001 --commit                          what somebody else proposed")]
pub struct Arguments {
    /// Only these skills or folders, or else these proposals. The policy is signed only when it is named, as `policy`
    #[arg(value_name = "PATH|SP-NNN")]
    named: Vec<String>,
    /// Why, for whoever reads it later
    #[arg(long)]
    rationale: Option<String>,
    /// Make it live at once. Binary files need this
    #[arg(long, requires = "reason")]
    now: bool,
    /// Why it cannot wait. This is signed, and stays on the record
    #[arg(long, requires = "now")]
    reason: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let Arguments { named, reason, .. } = arguments;
    let reason = reason.as_deref().map(checked_reason).transpose()?;
    let proposals = named.iter().filter(|name| is_proposal(name)).count();
    // Each of several proposals has a ceremony of its own, so some may still be unsigned.
    if resume(&arguments.flags)? && proposals < 2 {
        return Ok(Exit::Done);
    }
    if proposals == 0 {
        sign_edits(arguments, reason)?;
    } else if proposals == named.len() {
        sign_proposals(arguments, reason.as_deref())?;
    } else {
        let error = Error::input("edits and proposals cannot be signed together");
        return Err(error.help("name only skills, or only proposals"));
    }
    Ok(Exit::Done)
}

fn is_proposal(name: &str) -> bool {
    let is_elsewhere = name.contains('/') && !name.contains("proposals/");
    !is_elsewhere
        && ProposalName::of_file(&format!("{}.md", file_name(name).to_uppercase())).is_some()
}

fn sign_edits(arguments: &Arguments, reason: Option<String>) -> Result<()> {
    let project = Project::here()?;
    let has_own = project.own_skills().next().is_some();
    let reason = reason.or(has_own.then(|| "A person's own skills do not wait".to_owned()));
    let mut draft = Draft::of_edits(&project, &arguments.named, reason.is_some())?;
    if let Some(reason) = reason {
        draft = draft.at_once(reason);
    }
    let draft = arguments.explained(draft);
    hold(&project, draft, &arguments.flags, &arguments.command()).map(drop)
}

/// Each proposal has its own review and its own signature. One phrase may name them all.
fn sign_proposals(arguments: &Arguments, reason: Option<&str>) -> Result<()> {
    let Arguments { named, flags, .. } = arguments;
    let (project, command) = (Project::here()?, arguments.command());
    let mut phrase = "I have read".to_owned();
    for given in named {
        phrase += &format!(" {}", proposal_named(&project, given)?.id());
    }
    if flags.has_nobody_to_ask() {
        let mut reviews = Vec::new();
        for given in named {
            reviews.extend(shown(&project, given, arguments, reason)?);
        }
        return match reviews.is_empty() {
            true => Ok(()),
            false => Err(offer(&reviews, flags, &command, &phrase)),
        };
    }
    if named.len() > 1 && flags.confirm.as_ref().is_some_and(|typed| *typed != phrase) {
        let message = format!("the phrase must be exactly \"{phrase}\"");
        let help = format!("read their reviews, then pass: --confirm \"{phrase}\"");
        return Err(Error::new(Mistake::Phrase, message).help(help));
    }
    for given in named {
        // The signature before this one may have moved HEAD.
        let project = project.reopen()?;
        if let Some(review) = shown(&project, given, arguments, reason)? {
            let mut own = flags.clone();
            if named.len() > 1 && own.confirm.is_some() {
                own.confirm = Some(proposal_named(&project, given)?.id().phrase());
            }
            conclude(&project, review, &own, &command)?;
        }
    }
    Ok(())
}

/// Shows a proposal's review, unless there is nothing left to sign in it.
fn shown<'a>(
    project: &'a Project,
    given: &str,
    arguments: &Arguments,
    reason: Option<&str>,
) -> Result<Option<Review<'a>>> {
    let Arguments { named, flags, .. } = arguments;
    let name = proposal_named(project, given)?;
    match Next::for_proposal(project, &name, reason) {
        Ok(Next::Sign(draft)) => {
            let review = arguments.explained(*draft).review(project)?;
            show(project, &review, flags, &arguments.command(), Some(&name))?;
            return Ok(Some(review));
        }
        Ok(Next::Nothing(dossier)) => {
            let (id, outlook) = (&dossier.handle, dossier.outlook(project));
            terminal::say(format!("{id} is signed already, and {outlook}"));
        }
        Err(error) if named.len() > 1 && error.kind == Kind::Mistake(Mistake::AlreadyPromoted) => {
            terminal::say(error.message);
        }
        Err(error) => return Err(error),
    }
    Ok(None)
}

impl Arguments {
    fn explained(&self, draft: Draft) -> Draft {
        match &self.rationale {
            Some(rationale) => draft.because(rationale),
            None => draft,
        }
    }

    /// This command again, without the flags that every ceremony has.
    fn command(&self) -> String {
        let mut words = vec!["skill-patch sign".to_owned()];
        words.extend(self.named.iter().map(|name| quote(name)));
        if let Some(rationale) = &self.rationale {
            words.push(option("--rationale", rationale));
        }
        if let Some(reason) = &self.reason {
            words.push(option("--now --reason", reason));
        }
        words.join(" ")
    }
}

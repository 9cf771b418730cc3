//! `sign`: the Owner's edits, or proposals that others drafted.

use crate::ui::ceremony::{Flags, conclude, hold, offer, option, resume, show};
use base::error::{Error, Kind, Mistake, Result};
use base::text::{file_name, quote};
use ceremony::{Draft, Next, Review, checked_reason, proposal_named};
use checkout::Project;
use format::ProposalName;
use system::terminal;

use crate::ui::exit::Exit;
use crate::ui::lifecycle;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch sign --commit                                 your edits, to wait seven days
  skill-patch sign review --now --reason \"A typo\" --commit  one skill, live at once
  skill-patch sign SP-001 --commit                          what somebody else proposed")]
#[command(mut_arg("key", |key| key.alias("signer")))]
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
    let reason = arguments
        .reason
        .as_deref()
        .map(checked_reason)
        .transpose()?;
    let has_resumed = resume(&arguments.flags)?;
    let proposals = arguments.named.iter().filter(|name| is_proposal(name));
    match (proposals.count(), arguments.named.len()) {
        (_, 0 | 1) | (0, _) if has_resumed => {}
        (0, _) => sign_edits(arguments, reason)?,
        (some, all) if some == all => sign_proposals(arguments, reason.as_deref())?,
        _ => {
            let error = Error::input("edits and proposals cannot be signed together");
            return Err(error.help("name only skills, or only proposals"));
        }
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
    let mut draft = Draft::of_edits(&project, &arguments.named)?;
    if let Some(reason) = reason {
        draft = draft.at_once(reason);
    }
    hold(
        &project,
        arguments.explained(draft),
        &arguments.flags,
        &arguments.command(),
    )
    .map(drop)
}

/// Each proposal has its own review and its own signature. One phrase may name them all.
fn sign_proposals(arguments: &Arguments, reason: Option<&str>) -> Result<()> {
    let Arguments { named, flags, .. } = arguments;
    let command = arguments.command();
    let project = Project::here()?;
    let names = named.iter().map(|given| proposal_named(&project, given));
    let numbers = names
        .map(|name| Ok(name?.id()))
        .collect::<Result<Vec<_>>>()?;
    let phrase = format!(
        "I have read {}",
        Vec::from_iter(numbers.iter().map(ToString::to_string)).join(" ")
    );
    if flags.has_nobody_to_ask() {
        let mut reviews = Vec::new();
        for given in named {
            reviews.extend(shown(&project, given, arguments, reason)?);
        }
        return match reviews.is_empty() {
            true => Ok(()),
            false => Err(offer(&Vec::from_iter(&reviews), flags, &command, &phrase)),
        };
    }
    if named.len() > 1 && flags.confirm.as_ref().is_some_and(|typed| *typed != phrase) {
        let error = Error::new(
            Mistake::Phrase,
            format!("the phrase must be exactly \"{phrase}\""),
        );
        return Err(error.help(format!(
            "read their reviews, then pass: --confirm \"{phrase}\""
        )));
    }
    for (given, number) in named.iter().zip(numbers) {
        // The signature before this one may have moved HEAD.
        let project = project.reopen()?;
        let mut own = flags.clone();
        if named.len() > 1 {
            own.confirm = own.confirm.map(|_| number.phrase());
        }
        if let Some(review) = shown(&project, given, arguments, reason)? {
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
    let name = proposal_named(project, given)?;
    match Next::for_proposal(project, &name, reason) {
        Ok(Next::Sign(draft)) => {
            let review = arguments.explained(*draft).review(project)?;
            show(
                project,
                &review,
                &arguments.flags,
                &arguments.command(),
                Some(&name),
            )?;
            return Ok(Some(review));
        }
        Ok(Next::Nothing(dossier)) => {
            let outlook = lifecycle::outlook(project, &dossier);
            terminal::say(format!(
                "{} is signed already, and {outlook}",
                dossier.handle
            ));
        }
        Err(error)
            if arguments.named.len() > 1
                && error.kind == Kind::Mistake(Mistake::AlreadyPromoted) =>
        {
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
        words.extend(
            self.rationale
                .iter()
                .map(|text| option("--rationale", text)),
        );
        words.extend(
            self.reason
                .iter()
                .map(|text| format!("--now {}", option("--reason", text))),
        );
        words.join(" ")
    }
}

//! The ceremony as a person meets it: the review, the questions, and then the signature.

use std::collections::BTreeSet;

use base::error::{Error, Mistake, Result};
use base::text::quote;
use ceremony::{Done, Draft, Plan, Review, drop_draft};
use checkout::Project;
use format::{Digest, ProposalName};
use git::Repo;
use owner::proposals::{Dossier, Store};
use scan::Rule;
use system::terminal;

use super::flags::{Flags, option};
use super::report;
use crate::ui::evidence;
use crate::ui::lifecycle::phrase_for;

/// Holds the whole ceremony. `command` is the one that was run, without its [`Flags`].
pub fn hold(project: &Project, draft: Draft, flags: &Flags, command: &str) -> Result<Done> {
    let review = draft.review(project)?;
    show(project, &review, flags, command, None)?;
    conclude(project, review, flags, command)
}

/// The same for `init`, which alone needs no phrase where there is no terminal. It signs a root, or
/// text that was approved until it moved. Only for a root is there anything new to accept.
pub fn hold_as_it_stands(
    project: &Project,
    draft: Draft,
    flags: &Flags,
    command: &str,
) -> Result<Done> {
    let (review, mut flags) = (draft.review(project)?, flags.clone());
    if flags.has_nobody_to_ask() {
        flags.confirm = Some(review.id().phrase());
    }
    if review.id() != format::ProposalId::ROOT {
        let rules = review.to_accept().into_iter();
        flags
            .accept
            .extend(rules.map(|(rule, _)| rule.id().to_owned()));
    }
    show(project, &review, &flags, command, None)?;
    conclude(project, review, &flags, command)
}

/// Finishes an earlier run of this very command, if one was cut short. Returns whether there was one.
pub fn resume(flags: &Flags) -> Result<bool> {
    flags.accepted()?;
    let repo = Repo::open(&Project::site_here()?.root)?;
    if Plan::unfinished(&repo, &this_run())?.is_none() {
        return Ok(false);
    }
    let project = Project::here()?;
    let lock = project.lock()?;
    // The run that made the plan may have held the lock until now.
    let Some(plan) = Plan::unfinished(&repo, &this_run())? else {
        return Ok(false);
    };
    let done = plan.carry_out(&project, &lock)?;
    report::tell(&project, &done).map(|()| true)
}

fn this_run() -> String {
    let words = std::env::args_os().skip(1);
    Vec::from_iter(words.map(|word| quote(&word.to_string_lossy()))).join(" ")
}

/// Drops a draft, or holds the ceremony that withdraws a proposal which waits.
pub fn retire(
    project: &Project,
    name: &ProposalName,
    reason: Option<&str>,
    flags: &Flags,
) -> Result<()> {
    if !drop_draft(project, name, reason)?
        && let Some(draft) = Draft::retiring(project, name, reason)?
    {
        let handle = Store::open(project)?.handle(name);
        let mut words = vec![format!("skill-patch retire {handle}")];
        words.extend(reason.map(|reason| option("--reason", reason)));
        return hold(project, draft, flags, &words.join(" ")).map(drop);
    }
    terminal::say(format!("{} is retired", name.id()));
    Ok(())
}

/// Shows a review, and refuses one that no answer could let through.
pub fn show(
    project: &Project,
    review: &Review,
    flags: &Flags,
    command: &str,
    proposal: Option<&ProposalName>,
) -> Result<()> {
    let accepted = flags.accepted()?;
    let expected = flags.expect.iter().map(|digits| digits.parse());
    let expected = expected.collect::<Result<Vec<Digest>>>()?;
    if !expected.is_empty() && !expected.contains(&review.digest()) {
        let help = format!("read them as they are now: {}", flags.after(command, &[]));
        let error = Error::refused("the files are not those of the review that you read");
        return Err(error.help(help));
    }
    let mut sheets = review.sheets()?;
    if let (Some(sheet), Some(name)) = (sheets.last_mut(), proposal)
        && project.verdict()?.trust.is_some()
    {
        evidence::add_to(sheet, project, &Dossier::open(project, name)?);
    }
    for sheet in &sheets {
        match flags.confirm {
            Some(_) => sheet.print(),
            None => sheet.page(),
        }
    }
    review.require_signable()?;
    match review.needs_waiver() {
        Some(refusal) => {
            let at_once = flags.after(&format!("{command} --now --reason \"...\""), &accepted);
            Err(refusal.help(format!("make it live at once: {at_once}")))
        }
        None => Ok(()),
    }
}

/// The way on for someone who has been shown some reviews, and is at no terminal.
pub fn offer(reviews: &[Review], flags: &Flags, command: &str, phrase: &str) -> Error {
    let needed = reviews.iter().flat_map(|review| review.to_accept());
    let needed = BTreeSet::from_iter(needed.map(|(rule, _)| rule));
    let mut command = flags.after(command, &Vec::from_iter(needed));
    for review in reviews {
        command += &format!(" --expect {}", review.digest());
    }
    let phrase = quote(phrase);
    let help = format!("once you have read it: {command} --confirm {phrase}");
    Error::new(Mistake::Phrase, "nothing is signed yet").help(help)
}

/// Asks what is still to be asked of a review that has been shown, and signs it.
pub fn conclude(project: &Project, review: Review, flags: &Flags, command: &str) -> Result<Done> {
    let phrase = review.id().phrase();
    if flags.has_nobody_to_ask() {
        return Err(offer(&[review], flags, command, &phrase));
    }
    if flags.confirm.is_none() {
        review.require_key(flags.key.as_deref())?;
    }
    let mut accepted = flags.accepted()?;
    if flags.confirm.is_none() || terminal::is_interactive() {
        accepted.extend(ask_to_accept(&review, &accepted));
    }
    review.require_accepted(&accepted)?;
    let typed = phrase_for(review.id(), flags.confirm.as_deref());
    let confirmed = review.confirm(&typed, &accepted)?;
    let signed = confirmed.sign(flags.key.as_deref())?;
    let lock = project.lock()?;
    let done = signed
        .plan(flags.commit, &this_run())?
        .carry_out(project, &lock)?;
    report::tell(project, &done)?;
    Ok(done)
}

fn ask_to_accept(review: &Review, given: &[Rule]) -> Vec<Rule> {
    let mut missing = review.to_accept();
    missing.retain(|(rule, _)| !given.contains(rule));
    if missing.is_empty() {
        return Vec::new();
    }
    for (_, place) in missing {
        terminal::tell(format!("  {place}"));
    }
    let typed = terminal::ask("To accept these, type their names:");
    let names = typed.iter().flat_map(|typed| typed.split([' ', ',']));
    names.filter_map(Rule::named).collect()
}

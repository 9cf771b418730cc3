//! The door of the prompt, with all that a client sends along with it.

use std::collections::BTreeSet;

use format::clients::Client;

use super::{by_name, by_path, standing};
use crate::answer::{Answer, Check, Stop, Warning, each};
use crate::event::{Event, Prompt};
use crate::opened;
use crate::places::Locator;
use crate::session::{Fact, Session};
use crate::skills::Inspection;
use crate::skills::definitions::text_at;

pub fn check(event: &Event, prompt: &Prompt) -> Answer {
    // Claude Code has its own way to find a skill. For the others, one inspection serves all the names.
    let names = BTreeSet::from_iter(&prompt.skills).into_iter();
    let (mut claudes, others): (Vec<&String>, Vec<_>) =
        names.partition(|_| event.client == Client::Claude);
    // An open skill is announced once, by the expansion that follows.
    claudes.retain(|name| !opened::has_name(name));
    let typed = each(claudes, |name| by_name::load(event, name))?;
    let standing = Session::each(event, |session| {
        let inspection = session.look()?;
        let named = each(&others, |name| by_name::among(session, &inspection, name))?;
        standing::check(session, &inspection)?;
        check_listing(session, &inspection)?;
        if prompt.holds_copies {
            check_copies(session, &inspection, &prompt.text)?;
        }
        Ok(session
            .news(&inspection, false)
            .map(Warning::ForAll)
            .or(named))
    })?;
    let attached = prompt.attachments.iter().map(|path| event.path(path));
    let mentioned = by_path::mentioned(&prompt.text, &event.folder);
    let files = by_path::take_in(&Locator::new(event), attached.chain(mentioned))?;
    Ok(files.or(standing).or(typed))
}

/// A copy of an unapproved file is known by its text.
fn check_copies(session: &Session, inspection: &Inspection, prompt: &str) -> Check {
    for finding in &inspection.of_units {
        let files = finding
            .paths
            .iter()
            .map(|path| session.project.site.root.join(path));
        let mut texts = files.filter_map(|file| text_at(&file));
        if texts.any(|text| !text.trim().is_empty() && prompt.contains(text.trim()))
            && !opened::may_load(session.project, finding)
        {
            return Err(Stop::for_finding(finding));
        }
    }
    Ok(())
}

/// Holds prompts back until the client has seen that a skill is switched off.
fn check_listing(session: &Session, inspection: &Inspection) -> Check {
    match inspection.skills.iter().find(|skill| skill.is_exposed()) {
        Some(skill) if session.memory.has(Fact::Awaiting) => {
            let note = "its description could still reach the model";
            let mut finding = skill.finding.clone();
            finding.notes.push(note.to_owned());
            Err(Stop::for_finding(
                &finding.help("or send the prompt again in a few seconds"),
            ))
        }
        _ => Ok(()),
    }
}

//! The door of a reload: a file has changed, by whatever means, and Claude Code is about to take that in.
//! A denial keeps the running session on what it had.

use std::collections::BTreeSet;
use std::path::Path;

use base::error::Error;
use base::text::compact_json;
use checkout::home::claude_folder;
use checkout::{Project, cache};
use setup::settings::{self, BIN_VARIABLE, LOCAL, SHARED, Settings};
use system::real_path;

use super::by_path::take_in;
use crate::answer::{Answer, Stop};
use crate::event::Event;
use crate::guard;
use crate::places::{Locator, own_folders};
use crate::session::{Fact, Session};

/// A reload takes in every skill, whichever file set it off.
pub fn skills(event: &Event, file: &Path) -> Answer {
    Session::each(event, |session| {
        let inspection = session.look()?;
        let site = &session.project.site;
        // A file elsewhere counts as the top, which is in no skill.
        let changed = [file, &real_path(file)].map(|path| site.relative(path).unwrap_or_default());
        for skill in inspection.skills.iter().filter(|skill| !skill.is_open) {
            if skill.listing_differs || changed.iter().any(|path| path.is_within(&skill.folder)) {
                return Err(Stop::for_finding(&skill.finding));
            }
        }
        if session.memory.forget_cached() {
            session.memory.set(Fact::Reloaded, "");
            session.remember_cached(&inspection);
        }
        Ok(None)
    })
}

pub fn settings(event: &Event, file: &Path) -> Answer {
    let answer = keeps_the_guard(event, file)?;
    Ok(take_in(&Locator::new(event), [file.to_owned()])?.or(answer))
}

fn keeps_the_guard(event: &Event, file: &Path) -> Answer {
    Session::each(event, |session| {
        let new = settings::load(file);
        let new =
            new.map_err(|error| guard::weakens(file, &format!("breaks it: {}", error.message)))?;
        let is_ours = [SHARED, LOCAL]
            .map(|name| session.project.site.root.join(name))
            .contains(&real_path(file));
        let old =
            accepted(session, file).unwrap_or_else(|| assumed(session.project, is_ours, &new));
        if let Some(why) = guard::weakening(&old, &new) {
            let message = format!(
                "the change to {} {why}, so this session ignores it",
                file.display()
            );
            let help = "if you made it yourself, start a new session";
            return Err(Stop::by(guard::RULE, Error::refused(message).help(help)));
        }
        accept(session, file, new);
        if is_ours && file.ends_with(LOCAL) {
            session.memory.forget(Fact::Awaiting);
            // Someone else's change may have dropped what we switched off.
            session.look()?;
        }
        Ok(None)
    })
}

/// Notes the settings that a session starts with, so that a later change can be compared.
pub fn accept_present_settings(session: &Session) {
    let mut folders = own_folders(session.event);
    folders.push(session.project.site.root.clone());
    let own = folders
        .iter()
        .flat_map(|folder| [folder.join(SHARED), folder.join(LOCAL)]);
    let users = claude_folder().map(|folder| folder.join("settings.json"));
    for file in BTreeSet::from_iter(own.chain(users)) {
        accept(session, &file, guard::in_force(&file));
    }
}

fn accept(session: &Session, file: &Path, settings: Settings) {
    let json = compact_json(&guard::compared_part(settings));
    cache::save(&session.memory.path(Fact::Settings(file)), &json);
}

/// Like any cache, it may be missing or damaged.
fn accepted(session: &Session, file: &Path) -> Option<Settings> {
    let json: String = cache::load(&session.memory.path(Fact::Settings(file)))?;
    settings::parse(json.as_bytes()).ok()
}

/// Where nothing was noted, the file is taken to have been as `init` leaves it.
fn assumed(project: &Project, is_ours: bool, new: &Settings) -> Settings {
    let mut assumed = Settings::new();
    if is_ours {
        // With no policy in force, `init` writes the default too.
        let on_error = project.policy().map(|policy| policy.settings.on_error);
        assumed = settings::wanted(on_error.unwrap_or_default());
    }
    let programs = guard::variable_in(new, BIN_VARIABLE).and_then(|folder| folder.as_str());
    settings::set_member(&mut assumed, "env", BIN_VARIABLE, programs);
    assumed
}

//! The two events at which nothing can be stopped: a session's start, and the end of a shell command.

use std::time::{Duration, Instant};

use format::clients::Client;
use setup::managers;

use super::{reload, standing};
use crate::answer::{Answer, Warning};
use crate::event::Event;
use crate::opened;
use crate::session::{Fact, Memory, Session};

/// The client takes about a second to notice a change of settings, and a moment more to act on it.
const NOTICING: Duration = Duration::from_secs(4);
const ACTING: Duration = Duration::from_millis(300);

pub fn at_start(event: &Event, is_new_process: bool) -> Answer {
    Session::each(event, |session| {
        let site = &session.project.site;
        Memory::remove_old(site);
        if is_new_process {
            session.memory.forget_cached();
        }
        if event.client == Client::Claude {
            reload::accept_present_settings(session);
        }
        let inspection = session.look()?;
        if is_new_process {
            standing::remember(session, &inspection)?;
        }
        wait_for_the_listing(&session.memory);
        let missing = site.has_git().then(|| managers::missing(site)).flatten();
        let missing = missing.map(|error| format!("skill-patch: {error}"));
        Ok(match (missing, session.news(&inspection, true)) {
            (Some(missing), Some(news)) => Some(Warning::ForAll(format!("{missing}\n{news}"))),
            // Only the user may run `init`, so the model need not hear of it.
            (Some(missing), None) => Some(Warning::ForUser(missing)),
            (None, news) => news.map(Warning::ForAll),
        })
    })
}

/// Lets the client see what we switched off, so that the first prompt need not be held back.
fn wait_for_the_listing(memory: &Memory) {
    if memory.has(Fact::Awaiting) {
        let deadline = Instant::now() + NOTICING;
        while memory.has(Fact::Awaiting) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(25));
        }
        std::thread::sleep(ACTING);
    }
}

pub fn after_command(event: &Event, command: &str) -> Answer {
    Session::each(event, |session| {
        let inspection = session.look()?;
        // The command may have printed the unapproved text.
        let mut slugs = inspection
            .violations
            .iter()
            .map(|finding| finding.unit.slug());
        let names_one = slugs.any(|slug| command.contains(slug) && !opened::has_name(slug));
        Ok(session.news(&inspection, names_one).map(Warning::ForAll))
    })
}

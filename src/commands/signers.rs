//! `signers`: lists them, or drafts a proposal that changes them.

use base::error::Result;
use base::text::{count, moment};
use checkout::Project;
use format::{Fingerprint, Time};
use keys::{KeyFacts, SignatureChecker};
use owner::proposals::Request;
use serde::Serialize;
use system::terminal;

use crate::ui::drafting::submit;
use crate::ui::exit::Exit;
use crate::ui::lifecycle::locked;
use crate::ui::render::Json;

#[derive(clap::Subcommand)]
pub enum Arguments {
    /// List the signers, and the state of their keys
    List(Json),
    /// Draft adding a signer, or publishing a signer's renewed or revoked key
    #[command(
        after_help = "Examples:\n  skill-patch signers add alice.pub\n  skill-patch signers add alice.asc\n  skill-patch signers add alice@example.com"
    )]
    Add {
        /// An SSH or armoured OpenPGP public key file, or a key in your keyring
        key: String,
    },
    /// Draft removing a signer
    Remove {
        /// The signer's fingerprint, email address or public key file
        key: String,
    },
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    match arguments {
        Arguments::List(Json { json }) => list(&Project::here()?, *json),
        Arguments::Add { key } => {
            let (project, _lock) = locked()?;
            submit(&project, Request::adding_signer(&project, key)?, false)
        }
        Arguments::Remove { key } => {
            let (project, _lock) = locked()?;
            submit(&project, Request::removing_signer(&project, key)?, false)
        }
    }
}

/// A signer, as `--json` gives one.
#[derive(Serialize)]
struct Row<'a> {
    fingerprint: &'a Fingerprint,
    name: Option<&'a str>,
    published: bool,
    expires: Option<Time>,
    revoked: bool,
}

impl<'a> Row<'a> {
    fn of(fingerprint: &'a Fingerprint, keys: &'a [KeyFacts]) -> Self {
        let facts = keys.iter().find(|facts| facts.primary == *fingerprint);
        Self {
            fingerprint,
            name: facts.map(|facts| facts.name.as_str()),
            published: facts.is_some(),
            expires: facts.and_then(|facts| facts.expires),
            revoked: facts.is_some_and(|facts| facts.revoked),
        }
    }

    fn state(&self, now: Time) -> String {
        match self.expires {
            _ if !self.published => "key not published".to_owned(),
            _ if self.revoked => "revoked".to_owned(),
            Some(time) if time <= now => format!("expired {}", moment(time)),
            Some(time) => format!("expires {}", moment(time)),
            None => "does not expire".to_owned(),
        }
    }
}

fn list(project: &Project, json: bool) -> Result<Exit> {
    let policy = project.policy()?;
    let keys = SignatureChecker::default().published(&policy.keyring).keys;
    let rows = Vec::from_iter(policy.signers.iter().map(|signer| Row::of(signer, &keys)));
    if json {
        terminal::json(&rows);
        return Ok(Exit::Done);
    }
    let mut page = terminal::Page::default();
    for row in &rows {
        let (name, state) = (row.name.unwrap_or(""), row.state(project.now));
        page.line(format!("{}  {name}  ({state})", row.fingerprint));
    }
    let needed = count(policy.settings.threshold, "signature");
    page.line(format!("a proposal needs {needed}")).print();
    Ok(Exit::Done)
}

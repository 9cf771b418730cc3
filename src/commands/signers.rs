//! `signers`: lists them, or drafts a proposal that changes them.

use base::error::Result;
use base::text::{count, moment};
use checkout::Project;
use format::{Fingerprint, Policy, Time};
use keys::{KeyFacts, SignatureChecker};
use ledger::Quorum;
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
        after_help = "Examples:\n  skill-patch signers add alice.pub\n  skill-patch signers add alice.asc\n  skill-patch signers add alice@example.com\n  skill-patch signers add bob.pub --for .claude/skills/deploy"
    )]
    Add {
        /// An SSH or armoured OpenPGP public key file, or a key in your keyring
        key: String,
        /// Make them an owner of this path, and of nothing else; may be repeated
        #[arg(long = "for", value_name = "PATH")]
        paths: Vec<String>,
        /// How many of the owners of those paths must sign [default: 1]
        #[arg(long, value_name = "N", requires = "paths")]
        threshold: Option<u16>,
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
        Arguments::Add {
            key,
            paths,
            threshold,
        } => {
            let (project, _lock) = locked()?;
            let request = match paths.is_empty() {
                true => Request::adding_signer(&project, key)?,
                false => Request::adding_owner(&project, key, paths, *threshold)?,
            };
            submit(&project, request, false)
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
    /// The paths of which they are an owner.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    owns: Vec<String>,
}

impl<'a> Row<'a> {
    fn of(fingerprint: &'a Fingerprint, keys: &'a [KeyFacts], policy: &Policy) -> Self {
        let owners = policy.settings.owners.iter();
        let owned = owners.filter(|owners| owners.signers().contains(fingerprint));
        let facts = keys.iter().find(|facts| facts.primary == *fingerprint);
        Self {
            fingerprint,
            name: facts.map(|facts| facts.name.as_str()),
            published: facts.is_some(),
            expires: facts.and_then(|facts| facts.expires),
            revoked: facts.is_some_and(|facts| facts.revoked),
            owns: owned
                .flat_map(|owners| Vec::from(owners.paths.clone()))
                .collect(),
        }
    }

    fn line(&self, now: Time) -> String {
        let (name, state) = (self.name.unwrap_or(""), self.state(now));
        format!("{}  {name}  ({state})", self.fingerprint)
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
    let everyone = policy.everyone();
    let rows = Vec::from_iter(
        everyone
            .iter()
            .map(|signer| Row::of(signer, &keys, &policy)),
    );
    if json {
        terminal::json(&rows);
        return Ok(Exit::Done);
    }
    let mut groups = vec![("a proposal".to_owned(), Quorum::of_policy(&policy))];
    for owners in &policy.settings.owners {
        let paths = Vec::from(owners.paths.clone()).join(", ");
        groups.push((format!("a change to {paths}"), Quorum::of_owners(owners)));
    }
    let mut page = terminal::Page::default();
    for (what, quorum) in groups {
        for row in rows
            .iter()
            .filter(|row| quorum.signers.contains(row.fingerprint))
        {
            page.line(row.line(project.now));
        }
        page.line(format!(
            "{what} needs {}",
            count(quorum.threshold, "signature")
        ));
    }
    page.print();
    Ok(Exit::Done)
}

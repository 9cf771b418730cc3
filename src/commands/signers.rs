//! `signers`: lists them, or drafts a proposal that changes them.

use std::path::Path;

use base::error::{Error, Result};
use base::text::{self, moment};
use checkout::Project;
use format::{Content, File, Fingerprint, Time, Unit};
use keys::{KeyFacts, SignatureChecker};
use owner::proposals::Request;
use serde::Serialize;
use signing::{public_key, publish, unlist};
use system::terminal;

use crate::ui::drafting;
use crate::ui::exit::Exit;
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
    let project = Project::here()?;
    match arguments {
        Arguments::List(Json { json }) => list(&project, *json),
        Arguments::Add { key } => draft(&project, |policy| {
            let (facts, armoured) = public_key(key)?;
            publish(policy, &facts, armoured)?;
            Ok(format!(
                "Publishes the key of signer {}, {}.",
                facts.name, facts.primary
            ))
        }),
        Arguments::Remove { key } => draft(&project, |policy| {
            let signer = signer_named(&project, key)?;
            unlist(policy, &signer)?;
            Ok(format!("Removes signer {signer}."))
        }),
    }
}

fn draft(project: &Project, change: impl FnOnce(&mut Content) -> Result<String>) -> Result<Exit> {
    let _lock = project.lock()?;
    let mut request = Request::for_unit(project, Unit::Policy)?;
    request.rationale = change(&mut request.after)?;
    // A key's armour is long, and there is nothing in it to read.
    let lines = |content: &Content| {
        content
            .files
            .values()
            .filter_map(File::text)
            .flat_map(str::lines)
            .count()
    };
    let cap = project.policy()?.settings.max_diff_lines;
    if lines(&request.before) + lines(&request.after) > cap {
        request.accepted.push(scan::Rule::TooLarge);
    }
    drafting::submit(project, request, false, false)
}

fn signer_named(project: &Project, given: &str) -> Result<Fingerprint> {
    if Path::new(given).is_file() {
        return Ok(public_key(given)?.0.primary);
    }
    if !given.contains('@') {
        return given.parse();
    }
    let policy = project.policy()?;
    let address = format!("<{}>", given.trim_matches(['<', '>']).to_lowercase());
    let mut keys = SignatureChecker::default().published(&policy.keyring).keys;
    keys.retain(|key| {
        // An SSH key's name is the comment on its line, which is mostly a bare address.
        let name = format!("<{}>", key.name.to_lowercase());
        policy.signers.contains(&key.primary) && name.contains(&address)
    });
    match &keys[..] {
        [one] => Ok(one.primary.clone()),
        _ => Err(Error::input(format!(
            "{given} is the address of {}",
            text::count(keys.len(), "signer")
        ))
        .help("give a fingerprint from: skill-patch signers list")),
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
        let name = row.name.unwrap_or_default();
        page.line(format!(
            "{}  {name}  ({})",
            row.fingerprint,
            row.state(project.now)
        ));
    }
    let needed = text::count(policy.settings.threshold, "signature");
    page.line(format!("a proposal needs {needed}")).print();
    Ok(Exit::Done)
}

//! The loads of this repository's skills that the transcripts on this machine hold.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use base::error::{Error, Result};
use base::frontmatter;
use base::text::{compact_json, count};
use checkout::{Project, audit, plugins};
use format::clients::Client;
use format::{Digest, RepoPath, SKILL_FILE, Time, Unit};
use serde::Serialize;
use system::variable;

use crate::complaint::{Complaint, Sieve};
use crate::episode::{Load, loads_in};
use crate::transcripts::{self, Scope};

/// The event by which an episode is known to have been tried.
const TRIED: &str = "skill_learn_tried";
/// Clients give a command its conversation's id in one of these.
const SESSION_VARIABLES: [&str; 2] = ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"];

/// Each load, oldest first.
pub struct History {
    pub(crate) loads: Vec<(Unit, Client, Load)>,
    /// What was not read.
    pub skipped: Vec<Error>,
}

/// A load that went wrong, as it may be shown.
#[derive(Serialize)]
pub struct Episode {
    /// It covers the words, so an id always stands for what was shown under it.
    pub id: String,
    pub skill: Unit,
    pub client: &'static str,
    pub time: Time,
    /// `None` if it is held back.
    #[serde(flatten)]
    pub complaint: Option<Complaint>,
    /// The scan rule by which it is held back.
    pub withheld: Option<&'static str>,
    /// `learn` has been through it, and takes it again only by its id.
    pub tried: bool,
}

#[derive(Serialize)]
struct Tried<'a> {
    episode: &'a str,
    skill_slug: &'a str,
}

impl History {
    pub fn read(project: &Project, scope: Scope) -> Result<Self> {
        let skills = skills_by_name(project)?;
        let wanted = SESSION_VARIABLES.into_iter().find_map(variable);
        let (mut sessions, mut headless) = (Vec::new(), 0);
        let mut skipped = transcripts::read_all(&project.site, &mut |session| {
            let rank = (
                Some(&session.id) == wanted.as_ref(),
                session.steps.last().map(|(time, _)| *time),
            );
            let loads = loads_in(session.steps).into_iter();
            let own = loads
                .filter_map(|load| Some((skills.get(&load.skill)?.clone(), session.client, load)));
            let own = Vec::from_iter(own);
            match session.is_headless && scope == Scope::Attended {
                true => headless += usize::from(!own.is_empty()),
                false => sessions.push((rank, own)),
            }
        });
        if headless > 0 {
            let runs = count(headless, "headless run");
            skipped.push(
                Error::input(format!("left out {runs}")).help("to read those too, add --headless"),
            );
        }
        if scope == Scope::Here {
            let latest = sessions.into_iter().max_by_key(|(rank, _)| *rank);
            // A conversation that is named and has no transcript must not be taken for another.
            sessions =
                Vec::from_iter(latest.filter(|((is_named, _), _)| *is_named || wanted.is_none()));
        }
        // A conversation that was resumed or forked repeats its past, and the later copy knows more.
        sessions.sort_by_key(|(rank, _)| rank.1);
        let all = sessions.into_iter().flat_map(|(_, loads)| loads);
        let keyed = all.map(|found| {
            (
                (found.2.time, found.0.clone(), found.2.request.clone()),
                found,
            )
        });
        let mut loads = BTreeMap::new();
        loads.extend(keyed);
        Ok(Self {
            loads: loads.into_values().collect(),
            skipped,
        })
    }

    /// Those with a correction or a failed command, oldest first. With `takes_any_reply`, whatever
    /// the person said next stands in for a correction that was not recognised.
    pub fn episodes(&self, project: &Project, takes_any_reply: bool) -> Vec<Episode> {
        let sieve = Sieve::of(&project.site.root);
        let events = audit::events_of(Some(&project.site), TRIED);
        let tried = BTreeSet::from_iter(
            events.filter_map(|event| Some(event["episode"].as_str()?.to_owned())),
        );
        let episodes = self.loads.iter().filter_map(|(skill, client, load)| {
            let reply = load.reply.as_deref().filter(|_| takes_any_reply);
            let correction = load.correction.as_deref().or(reply);
            if correction.is_none() && load.exit_codes.is_empty() {
                return None;
            }
            let sifted = sieve.complaint(Some(&load.request), load.exit_codes.clone(), correction);
            let named = compact_json(&(skill, load.time, sifted.as_ref().ok()));
            let id = format!("{:.8}", Digest::of(named).to_string());
            Some(Episode {
                tried: tried.contains(&id),
                id,
                skill: skill.clone(),
                client: client.name(),
                time: load.time,
                withheld: sifted.as_ref().err().map(|rule| rule.id()),
                complaint: sifted.ok(),
            })
        });
        episodes.collect()
    }
}

impl Episode {
    pub fn is_corrected(&self) -> bool {
        self.complaint
            .iter()
            .any(|complaint| complaint.correction.is_some())
    }

    pub fn mark_as_tried(&self, project: &Project) -> Result<()> {
        let fields = Tried {
            episode: &self.id,
            skill_slug: self.skill.slug(),
        };
        audit::record(Some(&project.site), TRIED, fields)
    }
}

/// What may stand before the colon in `kit:tidy`: the plugin or the project that a skill lies in.
fn owners_of(project: &Project, skill: &RepoPath) -> Vec<String> {
    let mut owners = Vec::new();
    for folder in skill.prefixes().chain([RepoPath::TOP]) {
        let manifest = project
            .site
            .root
            .join(folder.join(".claude-plugin/plugin.json"));
        owners.extend(plugins::read(&manifest)["name"].as_str().map(str::to_owned));
        owners.extend([folder.as_str(), folder.file_name()].map(str::to_owned));
    }
    owners
}

/// Clients call a skill by its folder or by the name in its frontmatter. A name that two skills
/// share stands for neither.
fn skills_by_name(project: &Project) -> Result<HashMap<String, Unit>> {
    let mut found = HashMap::<String, BTreeSet<Unit>>::new();
    for folder in project.skills()? {
        let bytes = project
            .approved_file(&folder.join(SKILL_FILE))?
            .unwrap_or_default();
        let stated = frontmatter::heading(&String::from_utf8_lossy(&bytes)).name;
        let names = Vec::from_iter(stated.into_iter().chain([folder.file_name().to_owned()]));
        let owners = owners_of(project, &folder);
        let qualified = owners
            .iter()
            .flat_map(|owner| names.iter().map(move |name| format!("{owner}:{name}")));
        for name in qualified.chain(names.clone()) {
            found
                .entry(name)
                .or_default()
                .insert(Unit::Path(folder.clone()));
        }
    }
    let unique = found.into_iter().filter(|(_, units)| units.len() == 1);
    Ok(unique
        .filter_map(|(name, mut units)| Some((name, units.pop_first()?)))
        .collect())
}

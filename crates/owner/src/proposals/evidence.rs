//! What is known of a shadow: its results, whether it was used, and so when it can be promoted.

use std::fmt::{self, Display};

use base::error::{Error, Result, Violation};
use base::text::{count, moment};
use checkout::{Project, audit};
use format::{EvalMode, SKILL_FILE, Status, Time, Unit};
use serde::{Deserialize, Serialize};

use super::dossier::Dossier;
use crate::results::{self, Binding, Source, State, StoredResult};

/// A result that the policy asks for, and that is missing, stale or failing.
pub struct Lack {
    pub source: Source,
    why: String,
}

/// How often an agent loaded a shadow, as this clone's audit log has it.
#[derive(Serialize)]
pub struct Use {
    pub loads: usize,
}

/// The event that the sentinel logs when it lets a skill on trial load.
#[derive(Deserialize)]
struct Load {
    ts: Option<Time>,
    skill_slug: String,
    /// The hash of the diff on trial. `None` if the variable was set by hand, and not by `try`.
    proposal: Option<String>,
    is_shadow_load: Option<bool>,
}

impl Dossier {
    /// What `eval` and `panel` found.
    pub fn results(&self, project: &Project) -> Vec<StoredResult> {
        let proposal = &self.stored.proposal;
        let binding = match &self.contents {
            Ok(contents) => Some(Binding::of(proposal, contents)),
            Err(_) => None,
        };
        results::load(project, &proposal.name, binding.as_ref())
    }

    /// Why `promote --ready` passes over it in every mode, and how to go on.
    pub fn harm(&self, project: &Project) -> Option<Error> {
        let id = &self.handle;
        let error = Error::refused(format!("{id} was measured as worse, so it is passed over"))
            .note(self.why_worse(project)?)
            .help(format!("to withdraw it: skill-patch retire {id}"))
            .help(format!("to measure it again: skill-patch eval {id}"));
        Some(match self.lack(project) {
            None => error.help(format!(
                "to promote it anyway: skill-patch promote {id} --commit"
            )),
            Some(_) => error.help(format!("to go ahead anyway, {}", by_waiver(id))),
        })
    }

    /// A proposal holds the text of those that it was built on, also once they are withdrawn.
    fn why_worse(&self, project: &Project) -> Option<String> {
        let results = self.results(project);
        let own = results.iter().find(|result| result.source == Source::Eval);
        if let Some(own) = own.filter(|own| own.is_worse || own.state != State::Stale) {
            return own.is_worse.then(|| own.summary.clone());
        }
        let worse = self.withdrawn_below.iter().find(|name| {
            let results = results::load(project, name, None);
            results.iter().any(|result| result.is_worse)
        })?;
        Some(format!(
            "it holds the text of {}, whose result that is",
            worse.id()
        ))
    }

    /// Whatever is needed must be stored, and whatever is stored must be fresh and passing.
    pub fn lack(&self, project: &Project) -> Option<Lack> {
        if self.policy.settings.eval.mode == EvalMode::Advisory || self.stored.never_waits() {
            return None;
        }
        let found = self.results(project);
        if let Some(bad) = found.iter().find(|result| result.state != State::Passing) {
            let (source, why) = (bad.source, bad.to_string());
            return Some(Lack { source, why });
        }
        let units = self.stored.units.iter().map(Unit::path);
        let mut needed = results::needed(self.contents.as_ref().ok()?, units).into_iter();
        let source = needed.find(|source| found.iter().all(|result| result.source != *source))?;
        let why = "missing".to_owned();
        Some(Lack { source, why })
    }

    /// `None` unless it is in shadow and edits a skill.
    pub fn shadow_use(&self, project: &Project) -> Option<Use> {
        let (Status::Shadow, Ok(contents)) = (self.stored.status, &self.contents) else {
            return None;
        };
        let (units, files) = (self.stored.units.iter(), &contents.after.files);
        let skills = units.filter(|unit| files.contains_key(&unit.path().join(SKILL_FILE)));
        let slugs = Vec::from_iter(skills.map(Unit::slug));
        if slugs.is_empty() {
            return None;
        }
        let made = self.stored.statement()?.made;
        let diff = self.stored.proposal.sha.to_string();
        let loads = audit::events_of(Some(&project.site), "skill_try_used")
            // Anyone can write to the log, so a line of another shape is passed over.
            .flat_map(Load::deserialize)
            .filter(|load| slugs.contains(&load.skill_slug.as_str()))
            .filter(|load| load.is_shadow_load != Some(false))
            .filter(|load| match &load.proposal {
                Some(tried) => *tried == diff,
                None => load.ts >= Some(made),
            })
            .count();
        Some(Use { loads })
    }

    /// When it can be promoted, in words.
    pub fn outlook(&self, project: &Project) -> String {
        if let Err(error) = &self.contents {
            return format!("never: {}", error.message);
        }
        if self.fails_the_scan() {
            return "never: it fails the scan".to_owned();
        }
        let lack = self.lack(project);
        if self.stored.status == Status::Shadow {
            let is_passed_over = lack.is_none() && self.harm(project).is_some();
            let mut when = promotable(self.waits_until(project.now), lack);
            if is_passed_over {
                when += ", but only by name, since it was measured as worse";
            }
            return match self.built_on.last() {
                Some(earlier) => format!("{when}, after {earlier}"),
                None => when,
            };
        }
        let quorums = self.ways().into_iter().take(1).flatten();
        let needed = quorums.map(|quorum| quorum.threshold).max();
        let signatures = count(needed.unwrap_or(1), "signature");
        let when = match self.policy.settings.soak_days {
            _ if self.stored.never_waits() => format!("in force once it has {signatures}"),
            0 => format!("once it has {signatures}"),
            days => format!("{} after it has {signatures}", count(days.into(), "day")),
        };
        match lack {
            Some(lack) => format!("{when}, if it passes {}", lack.source),
            None => when,
        }
    }

    pub(super) fn require_soaked(&self, project: &Project) -> Result<()> {
        let Some(until) = self.waits_until(project.now) else {
            return Ok(());
        };
        let (id, days) = (&self.handle, self.policy.settings.soak_days);
        let passed = (project.now - (until - self.policy.wait())).num_days();
        let passed = count(usize::try_from(passed).unwrap_or(0), "day");
        let message = format!("{id} has been in shadow for {passed} of {days}");
        let when = promotable(Some(until), self.lack(project));
        let mut error = Error::new(Violation::TooEarly, message).note(format!("it {when}"));
        let mut times = self.signers.iter().map(|signer| signer.signed_at);
        if let Some(time) = times.find(|time| *time > project.now).map(moment) {
            error = error.note(format!(
                "a clock is wrong: it was signed on {time}, which is in the future here"
            ));
        }
        Err(error.help(format!("to go ahead now, {}", by_waiver(id))))
    }

    pub(super) fn require_results(&self, project: &Project) -> Result<()> {
        let Some(Lack { source, why }) = self.lack(project) else {
            return Ok(());
        };
        let (id, mode) = (&self.handle, self.policy.settings.eval.mode.name());
        let error = Error::refused(format!("the {source} evidence for {id} is {why}"))
            .note(format!("the policy sets [eval] mode = \"{mode}\""))
            .help(format!("measure it: skill-patch {source} {id}"));
        Err(error.help(format!("to go ahead without, {}", by_waiver(id))))
    }
}

fn by_waiver(handle: &str) -> String {
    format!("on the record: skill-patch sign {handle} --now --reason \"...\"")
}

/// When a signed proposal can be promoted, given the end of its wait if that lies ahead.
pub fn promotable(waits_until: Option<Time>, lack: Option<Lack>) -> String {
    match (waits_until.map(moment), lack.map(|lack| lack.source)) {
        (None, None) => "can be promoted now".to_owned(),
        (Some(time), None) => format!("can be promoted on {time}"),
        (None, Some(source)) => format!("can be promoted once it passes {source}"),
        (Some(time), Some(source)) => format!("can be promoted on {time}, if it passes {source}"),
    }
}

impl Display for Use {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let loaded = match self.loads {
            0 => "never loaded".to_owned(),
            loads => format!("loaded {}", count(loads, "time")),
        };
        write!(out, "the shadow was {loaded} in this clone")
    }
}

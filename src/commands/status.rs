//! `status`: the verdict on the work tree, and what waits in shadow.

use std::collections::BTreeSet;

use base::error::Result;
use base::text::{count, moment};
use checkout::{Finding, Project, Rule};
use format::{Status, Unit};
use gate::Verdict;
use owner::proposals::{Row, Store};
use serde::Serialize;
use setup::managers;
use sources::{Standing, State};
use system::terminal::{self, GREEN, Page};

use crate::ui::exit::Exit;
use crate::ui::listing;
use crate::ui::render::FindingJson;

/// What `--json` prints.
#[derive(Serialize)]
struct Report<'a> {
    approved: bool,
    skills: usize,
    findings: Vec<FindingJson<'a>>,
    in_shadow: &'a [Row],
    /// The units that are here, and that no statement has ever approved.
    unsigned: Vec<&'a Unit>,
    git_hooks: bool,
    units: Vec<Standing>,
}

pub fn run(json: bool) -> Result<Exit> {
    let project = Project::here()?;
    let findings = project.findings()?;
    let approved = !findings.iter().any(Finding::is_error);
    let missing_hook = managers::missing(&project.site);
    let own = BTreeSet::from_iter(project.own_skills().map(|(_, skill)| &skill.unit));
    let skills = project.skills()?.len() + own.len();
    let store = Store::open(&project)?;
    let waiting = store
        .listed()
        .filter(|name| store.status(name) == Status::Shadow);
    let in_shadow = Vec::from_iter(waiting.map(|name| Row::of(&store, name)));
    if json {
        terminal::json(&Report {
            approved,
            skills,
            findings: findings.iter().map(FindingJson::from).collect(),
            in_shadow: &in_shadow,
            unsigned: never_signed(project.verdict()?),
            git_hooks: missing_hook.is_none(),
            units: Standing::all(project.verdict()?),
        });
        return Ok(Exit::no_unless(approved));
    }

    let mut page = Page::default();
    for finding in &findings {
        page.problem(finding.is_error(), &finding.to_error());
    }
    if let Some(warning) = &missing_hook {
        page.problem(false, warning);
    }
    if approved {
        let skills = count(skills, "skill");
        page.styled(
            GREEN,
            format!("everything protected is approved ({skills})"),
        );
    }
    let mut errors = findings.iter().filter(|finding| finding.is_error());
    if errors.any(|finding| finding.rule == Rule::Unsigned) {
        page.line("the Owner can read and sign all edits at once, with `skill-patch sign`");
    }
    if !approved && let Some(slug) = system::variable("SKILL_PATCH_TRY") {
        page.line(format!("{slug} is on trial here, and loads as it stands"));
    }
    if store.trust.is_some() && !project.is_rooted() {
        page.line(
            "the root of trust is not committed yet; until it is, `skill-patch init` makes it anew",
        );
    }
    add_sources(&mut page, project.verdict()?);
    page.print();
    listing::table(&in_shadow).print();
    Ok(Exit::no_unless(approved))
}

/// A line for each source, and one for each of its units that is not simply up to date.
fn add_sources(page: &mut Page, verdict: &Verdict) {
    let all = verdict.policy().map(|policy| &policy.settings.sources);
    for (name, source) in all.into_iter().flatten() {
        let mut taken = Vec::from_iter(source.units.keys().map(Unit::slug));
        taken.extend(source.bans_everywhere.then_some("bans for every unit"));
        page.line(format!(
            "from {name} ({}): {}",
            source.url,
            taken.join(", ")
        ));
    }
    for Standing { unit, source, .. } in Standing::all(verdict) {
        match source.map(|source| (source.state, source.next)) {
            Some((State::Held, _)) => page.line(format!("{unit} is held at the Owner's own text")),
            Some((_, Some(day))) => page.line(format!(
                "{unit} has a change waiting, which `skill-patch update` makes live from {}",
                moment(day)
            )),
            _ => page,
        };
    }
}

fn never_signed(verdict: &Verdict) -> Vec<&Unit> {
    let heads = verdict.trust.as_ref().map(|trust| trust.heads());
    let units = verdict.units.keys().filter(|unit| **unit != Unit::Policy);
    units
        .filter(|unit| heads.is_none_or(|heads| !heads.contains_key(*unit)))
        .collect()
}

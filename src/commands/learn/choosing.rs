//! Choosing the skill that is to learn, and the complaints that it learns from.

use base::error::{Error, Result};
use base::text::{count, moment};
use checkout::Project;
use format::Unit;
use learn::{Complaint, Episode, History, Sieve};
use owner::proposals::Request;
use system::terminal;

use super::arguments::Arguments;

/// More would make a proposal that is long to read, and dear to measure.
const MOST_EPISODES: usize = 3;
const MOST_WARNINGS: usize = 10;

/// A complaint, and where it is from.
pub struct Item {
    /// What the proposal calls it.
    pub name: String,
    pub title: String,
    pub complaint: Complaint,
    pub episode: Option<Episode>,
}

/// The episodes that the flags ask for, oldest first.
pub fn episodes(project: &Project, arguments: &Arguments) -> Result<Vec<Episode>> {
    let skill = arguments
        .skill
        .as_ref()
        .map(|name| project.unit_named(name))
        .transpose()?;
    let history = History::read(project, arguments.scope())?;
    history
        .skipped
        .iter()
        .take(MOST_WARNINGS)
        .for_each(terminal::warn);
    if let more @ 1.. = history.skipped.len().saturating_sub(MOST_WARNINGS) {
        terminal::tell(format!("and {} like those", count(more, "more warning")));
    }
    let mut episodes = history.episodes(project, arguments.any_reply);
    episodes.retain(|episode| skill.iter().all(|skill| episode.skill == *skill));
    let wanted = &arguments.episode;
    if let Some(id) = wanted
        .iter()
        .find(|id| episodes.iter().all(|episode| episode.id != **id))
    {
        let error = Error::input(format!("there is no episode {id}"));
        return Err(error.help("see which there are: skill-patch learn --list"));
    }
    episodes.retain(|episode| wanted.is_empty() || wanted.contains(&episode.id));
    Ok(episodes)
}

/// `None` if there is nothing to learn from.
pub fn choose(project: &Project, arguments: &Arguments) -> Result<Option<(Unit, Vec<Item>)>> {
    let is_given = arguments.correction.is_some() || !arguments.lessons.is_empty();
    match &arguments.skill {
        Some(name) if is_given => {
            let unit = project.unit_named(name)?;
            let items = given(project, &unit, arguments)?;
            Ok(Some((unit, items)))
        }
        _ => from_transcripts(project, arguments),
    }
}

fn given(project: &Project, unit: &Unit, arguments: &Arguments) -> Result<Vec<Item>> {
    let lessons = match &arguments.correction {
        Some(words) => vec![("correction".to_owned(), vec![words.clone()])],
        None => {
            let _lock = project.lock()?;
            Request::for_unit(project, unit.clone())?.lessons_in(project, &arguments.lessons)?
        }
    };
    let sieve = Sieve::of(&project.site.root);
    let items = lessons.into_iter().map(|(name, rules)| {
        let complaint = sieve.complaint(None, Vec::new(), Some(&rules.join("\n")));
        Ok(Item {
            complaint: complaint.map_err(|rule| withheld(&name, rule.id()))?,
            title: name.clone(),
            name,
            episode: None,
        })
    });
    items.collect()
}

fn withheld(name: &str, rule: &str) -> Error {
    Error::refused(format!(
        "{name} fails the scan, so it is sent to no model [{rule}]"
    ))
    .help("say it in other words, with --correction")
}

fn from_transcripts(project: &Project, arguments: &Arguments) -> Result<Option<(Unit, Vec<Item>)>> {
    let mut episodes = episodes(project, arguments)?;
    let is_by_id = !arguments.episode.is_empty();
    if arguments.here && !is_by_id {
        episodes = Vec::from_iter(episodes.into_iter().max_by_key(|episode| {
            (
                episode.is_corrected() || episode.withheld.is_some(),
                episode.time,
            )
        }));
    }
    for episode in &episodes {
        match episode
            .withheld
            .map(|rule| withheld(&format!("episode {}", episode.id), rule))
        {
            Some(refusal) if is_by_id || arguments.here => return Err(refusal),
            Some(refusal) => terminal::warn(&refusal),
            None => {}
        }
    }
    episodes.retain(|episode| {
        episode.withheld.is_none() && (is_by_id || arguments.here || !episode.tried)
    });
    let Some(unit) = neediest(&episodes) else {
        return Ok(None);
    };
    let all = episodes.len();
    episodes.retain(|episode| episode.skill == unit);
    episodes.sort_by_key(|episode| std::cmp::Reverse((episode.is_corrected(), episode.time)));
    if !is_by_id {
        episodes.truncate(MOST_EPISODES);
    }
    if let left @ 1.. = all - episodes.len() {
        terminal::tell(format!(
            "a later run takes the {}",
            count(left, "other episode")
        ));
    }
    Ok(Some((
        unit,
        episodes.into_iter().filter_map(item).collect(),
    )))
}

/// The skill with the most corrections, and then with the most episodes.
fn neediest(episodes: &[Episode]) -> Option<Unit> {
    let mut counts = std::collections::BTreeMap::<&Unit, (usize, usize)>::new();
    for episode in episodes {
        let (corrections, all) = counts.entry(&episode.skill).or_default();
        *corrections += usize::from(episode.is_corrected());
        *all += 1;
    }
    let most = counts.into_iter().max_by_key(|(_, counts)| *counts);
    most.map(|(unit, _)| unit.clone())
}

fn item(episode: Episode) -> Option<Item> {
    Some(Item {
        name: format!("episode-{}", episode.id),
        title: title(&episode),
        complaint: episode.complaint.clone()?,
        episode: Some(episode),
    })
}

pub fn title(episode: &Episode) -> String {
    let Episode { id, client, .. } = episode;
    format!(
        "{id}  {}, in {client} on {}",
        episode.skill.slug(),
        moment(episode.time)
    )
}

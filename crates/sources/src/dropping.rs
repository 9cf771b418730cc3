//! `drop`: a policy without a source, or without one of its units.

use base::error::{Error, Result};
use ceremony::{Draft, Texts};
use checkout::Project;
use format::{Content, INSTALLED, Policy, Source, Unit};
use gate::Snapshot;
use owner::proposals::edit_settings;
use owner::staging::Writes;

/// `given` is a source's name, or a unit that follows one. The live text becomes the Owner's own,
/// unless this `deletes` it.
pub fn dropping(project: &Project, given: &str, deletes: bool) -> Result<Draft> {
    let policy = project.policy()?;
    let (name, source, units) = meant_by(project, &policy, given)?;
    let (mut files, mut removed) = (policy.files().clone(), Writes::new());
    let is_whole = name == given || (units.len() == source.units.len() && !source.bans_everywhere);
    let rationale = if is_whole {
        without_source(&mut files, name)?;
        removed = removing_folder(project, name)?;
        format!("Drops the source {name}.")
    } else {
        edit_settings(&mut files, |settings| {
            let listed = settings["sources"][name]["units"].as_table_like_mut()?;
            units
                .iter()
                .try_for_each(|unit| listed.remove(&unit.to_string()).map(drop))
        })?;
        format!("{given} no longer follows {name}.")
    };
    let mut texts = Texts::from([(Unit::Policy, files)]);
    let has_plugins = units.iter().any(|unit| unit.path().is_within(INSTALLED));
    if deletes {
        texts.extend(units.into_iter().map(|unit| (unit, Content::default())));
    }
    let mut draft = Draft::of_texts(texts, &rationale).writing(removed);
    if deletes && has_plugins {
        let note = "every prompt where its plugin is installed, until you sign settings that do not enable it";
        draft = draft.noting("holds", note);
    }
    Ok(if deletes {
        draft.at_once(rationale)
    } else {
        draft
    })
}

fn meant_by<'a>(
    project: &Project,
    policy: &'a Policy,
    given: &str,
) -> Result<(&'a str, &'a Source, Vec<Unit>)> {
    let sources = &policy.settings.sources;
    if let Some((name, source)) = sources.get_key_value(given) {
        return Ok((name, source, source.units.keys().cloned().collect()));
    }
    let mut listed = sources.values().flat_map(|source| source.units.keys());
    let unit = listed
        .find(|unit| unit.slug() == given || unit.path().as_str() == given)
        .cloned();
    // A plugin has a short name too, and a path may be spelled from the reader's folder.
    let unit = unit.or_else(|| project.plugin_named(given).ok());
    let unit = unit.or_else(|| project.spelling(given).ok().map(Unit::Path));
    if let Some((name, source, followed)) = unit.and_then(|unit| policy.source_of(&unit)) {
        return Ok((name, source, vec![followed.unit.clone()]));
    }
    let error = Error::input(format!("{given} is no source, and follows none"));
    Err(error.help("see what does: skill-patch status"))
}

pub(crate) fn without_source(policy: &mut Content, name: &str) -> Result<()> {
    edit_settings(policy, |settings| {
        settings["sources"]
            .as_table_like_mut()?
            .remove(name)
            .map(drop)
    })
}

pub(crate) fn removing_folder(project: &Project, name: &str) -> Result<Writes> {
    let files = project.live()?.list(&Source::folder(name))?;
    Ok(files.into_keys().map(|path| (path, None)).collect())
}

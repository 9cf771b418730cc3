//! `add`: one policy that pins a source, names the units that may come from it, and approves their
//! present text.

use std::collections::BTreeMap;

use base::error::{Error, Result};
use ceremony::{Draft, Texts};
use checkout::Project;
use format::{Followed, INSTALLED, RepoPath, RepoPathBuf};
use format::{Policy, Source, StatementId, Unit};
use gate::{Snapshot, Violation};
use ledger::{Flaw, Ids};
use owner::proposals::edit_settings;
use owner::staging::Writes;

use crate::address::Address;
use crate::bringing::{Brought, require_goes_on};
use crate::choosing::{self, Item, Places};
use crate::dropping::{removing_folder, without_source};
use crate::installed;
use crate::offer::{self, Offer};
use crate::pieces::{has_files, pieces_of, present_text};
use crate::terms::{free_name, terms, write_table};

/// What `add` is asked.
pub struct Addition {
    /// A URL, the name of a source, or a skill whose source a lock file states.
    pub origin: String,
    /// The skills and plugins to take. With none, those that are in use here, or else every skill.
    pub names: Vec<String>,
    pub branch: Option<String>,
    /// The source's root or a later policy, as its publisher gave it.
    pub root: Option<StatementId>,
    /// The folder for skills that are new here.
    pub into: Option<String>,
    pub soak_days: Option<u16>,
    pub bans_everywhere: bool,
}

/// A source that the policy has already.
type Known = Option<(String, Source)>;

impl Addition {
    /// `None` if it would change nothing.
    pub fn draft(mut self, project: &Project) -> Result<Option<Draft>> {
        let (address, known) = self.address(project)?;
        let fetched = offer::fetch(project, &address);
        let draft = fetched.and_then(|fetched| {
            let pin = known.as_ref().map(|(_, source)| source.policy);
            let offer = match Offer::of(project, &fetched, self.root.or(pin)) {
                Err(_) if self.root.is_none() && pin.is_some() => {
                    Offer::of(project, &fetched, None)
                }
                offer => offer,
            };
            self.draft_of(project, &offer?, &address, known)
        });
        draft.map_err(|error| error.in_file("the source"))
    }

    fn address(&mut self, project: &Project) -> Result<(Address, Known)> {
        let mut sources = project.policy()?.settings.sources;
        if let Some((name, source)) = sources.remove_entry(&self.origin) {
            let mut address = Address::of(&source);
            address.branch = self.branch.clone().or(address.branch);
            return Ok((address, Some((name, source))));
        }
        let address = Address {
            url: self.url(project)?,
            branch: self.branch.clone(),
        };
        let mut sources = sources.into_iter();
        let known = sources.find(|(_, source)| Address::of(source).is_same_as(&address));
        Ok((address, known))
    }

    /// A path is kept as it leads from the top of the repository, so that it works in every clone.
    fn url(&mut self, project: &Project) -> Result<String> {
        if let Some(url) = installed::url_of(project, &self.origin)? {
            let skill = base::text::file_name(self.origin.trim_end_matches('/'));
            self.names.push(skill.to_owned());
            return Ok(url);
        }
        let given = std::path::Path::new(&self.origin);
        let here = project.site.relative(&system::real_path(".".as_ref()));
        Ok(match here {
            Some(here) if given.is_relative() && given.exists() => {
                from_the_top(&here, &self.origin)
            }
            _ => self.origin.clone(),
        })
    }

    fn draft_of(
        &self,
        project: &Project,
        offer: &Offer,
        address: &Address,
        known: Known,
    ) -> Result<Option<Draft>> {
        if offer.trust.root() == project.trust()?.root() {
            return Err(Error::input("it is this very repository").help("merge it: git pull"));
        }
        let mut places = self.chosen(project, offer, address, &known)?;
        let mut source = self.table(offer, address, &known);
        source.units.extend(places.clone());

        let mut notes = Vec::new();
        let mut files = Writes::new();
        let mut policy = project.policy()?.files().clone();
        let continued = known
            .as_ref()
            .map(|(name, _)| continued(project, offer, name, &source));
        let brought = match continued.transpose() {
            Ok(Some(brought)) => brought,
            parted => {
                if let (Err(why), Some((name, _))) = (parted, &known) {
                    notes.push((
                        "afresh",
                        format!("{name} has parted from what it was: {}", why.message),
                    ));
                    files = removing_folder(project, name)?;
                    without_source(&mut policy, name)?;
                }
                source
                    .units
                    .retain(|unit, folder| has_files(offer, Followed::new(unit, folder)));
                places.clone_from(&source.units);
                let name = free_name(project, address)?;
                if name != address.name() {
                    let why = format!("{name}, since an earlier source was {}", address.name());
                    notes.push(("named", why));
                }
                files.extend(removing_folder(project, &name)?);
                Brought::of(&name, None, offer, pieces_of(offer, &source))
            }
        };
        files.extend(brought.files());
        edit_settings(&mut policy, |settings| {
            write_table(settings, &brought.name, &source)
        })?;

        let (mut texts, mut follows) = (Texts::from([(Unit::Policy, policy)]), BTreeMap::new());
        for (unit, folder) in &places {
            let (read, text) = present_text(offer, Followed::new(unit, folder))?;
            follows.insert(unit.clone(), read);
            texts.insert(unit.clone(), text);
        }
        if changes_nothing(project, &texts, &follows)? {
            return require_none_gone(offer, &source).map(|()| None);
        }
        require_tracked(project, &texts)?;
        texts.extend(new_links_to(project, &places)?);
        notes.extend(installed::other_branches(project, address, &places)?);
        notes.extend(terms(project, offer, &source)?);
        let rationale = format!("Follows {}, as the source {}.", address.url, brought.name);
        let draft = Draft::of_texts(texts, rationale)
            .at_once("The present text of a source is read when it is added.")
            .following(follows)
            .writing(files);
        let notes = notes.into_iter();
        Ok(Some(notes.fold(draft, |draft, (heading, note)| {
            draft.noting(heading, note)
        })))
    }

    fn table(&self, offer: &Offer, address: &Address, known: &Known) -> Source {
        let old = known.as_ref().map(|(_, source)| source);
        Source {
            url: address.url.clone(),
            branch: address.branch.clone(),
            policy: offer.policy.0,
            soak_days: self.soak_days.or(old.and_then(|old| old.soak_days)),
            bans_everywhere: self.bans_everywhere || old.is_some_and(|old| old.bans_everywhere),
            units: old.map_or(Places::new(), |old| old.units.clone()),
        }
    }

    fn chosen(
        &self,
        project: &Project,
        offer: &Offer,
        address: &Address,
        known: &Known,
    ) -> Result<Places> {
        let items = choosing::items_of(offer, &address.name())?;
        let enabled = checkout::plugins::enabled_ids(&project.site.root);
        let names = match known {
            _ if !self.names.is_empty() => self.names.clone(),
            _ if self.bans_everywhere => return Ok(Places::new()),
            Some((_, source)) => return Ok(still_offered(source, offer, &items)),
            None => in_use(project, &items, address, &enabled)?,
        };
        let into = self.into.as_ref().map(|folder| project.spelling(folder));
        let into = into.transpose()?;
        let mut places = Places::new();
        for name in names {
            places.extend(
                choosing::named(&items, &name, &enabled)?.places(project, into.as_deref())?,
            );
        }
        require_free(project, &places, known)?;
        Ok(places)
    }
}

/// A relative path, without the part of `here` that it only leaves again.
fn from_the_top(mut here: &RepoPath, mut path: &str) -> String {
    while let Some(rest) = path.strip_prefix("../").filter(|_| !here.is_top()) {
        (here, path) = (here.parent(), rest);
    }
    here.join(path).to_string()
}

/// Where the source has the units that are followed now. It may have moved one, and kept its name.
fn still_offered(source: &Source, offer: &Offer, items: &[Item]) -> Places {
    let places = source.units.iter().filter_map(|(unit, folder)| {
        if has_files(offer, Followed::new(unit, folder)) {
            return Some((unit.clone(), folder.clone()));
        }
        let moved = choosing::named(items, unit.slug(), &[]).ok()?;
        let is_alike = moved.is_plugin() == Followed::new(unit, folder).is_plugin();
        is_alike.then(|| (unit.clone(), moved.stated_folder()))
    });
    places.collect()
}

fn require_none_gone(offer: &Offer, source: &Source) -> Result<()> {
    let Some(gone) = source
        .followed()
        .find(|followed| !has_files(offer, *followed))
    else {
        return Ok(());
    };
    let drop = format!("skill-patch drop {}", base::text::quote(gone.unit.path()));
    Err(
        Error::refused(format!("it no longer has {}", gone.folder)).help(format!(
            "stop following that, and keep what is live here: {drop}"
        )),
    )
}

/// The items that this repository uses already, or else every skill.
fn in_use(
    project: &Project,
    items: &[Item],
    address: &Address,
    enabled: &[String],
) -> Result<Vec<String>> {
    let used = [enabled, &installed::skills_from(project, address)?].concat();
    let mut chosen = Vec::from_iter(items.iter().filter(|item| used.contains(&item.name)));
    if chosen.is_empty() {
        chosen.extend(items.iter().filter(|item| !item.is_plugin()));
    }
    if chosen.is_empty() {
        return Err(Error::input("it has no skill").help("to hear its bans alone, add: --bans"));
    }
    Ok(chosen.iter().map(|item| item.name.clone()).collect())
}

fn require_free(project: &Project, places: &Places, known: &Known) -> Result<()> {
    let policy = project.policy()?;
    for unit in places.keys() {
        if let Some((other, ..)) = policy.source_of(unit)
            && known.as_ref().is_none_or(|(name, _)| name != other)
        {
            let error = Error::refused(format!("{unit} follows {other} already"));
            let drop = format!("skill-patch drop {}", base::text::quote(unit.path()));
            let moved = format!(
                "or, if {other} has only moved, change its `url` in {}, and run: skill-patch sign policy",
                Policy::SETTINGS
            );
            return Err(error.help(format!("first end that: {drop}")).help(moved));
        }
    }
    Ok(())
}

/// The records of a source that the policy has, with what is new. An error says why it cannot go on.
fn continued(project: &Project, offer: &Offer, name: &str, source: &Source) -> Result<Brought> {
    let verdict = project.verdict()?;
    let is_broken = |violation: &Violation| match violation {
        Violation::Source(broken, _) => broken == name,
        Violation::Unit {
            unit,
            flaw: Flaw::AtSource(flaw),
            ..
        } => source.units.contains_key(unit) && matches!(**flaw, Flaw::Dispute(_)),
        _ => false,
    };
    let held = verdict
        .records
        .sources
        .get(name)
        .zip(verdict.sources.get(name));
    let Some(held) = held.filter(|_| !verdict.violations.iter().any(is_broken)) else {
        return Err(Error::refused("its records here are damaged"));
    };
    let brought = Brought::of(name, Some(held), offer, pieces_of(offer, source));
    let new = brought.trust(offer.trust.root(), &project.verifier);
    require_goes_on(held.1, &offer.trust, &new, project.now).map(|()| brought)
}

fn changes_nothing(
    project: &Project,
    texts: &Texts,
    follows: &BTreeMap<Unit, Ids>,
) -> Result<bool> {
    let (trust, violations) = (project.trust()?, &project.verdict()?.violations);
    let is_live = |(unit, read): (&Unit, &Ids)| {
        trust.following(unit).is_some_and(|now| now.heads == *read)
            && violations.iter().all(|one| !one.bears_on(unit))
    };
    Ok(texts.get(&Unit::Policy) == Some(project.policy()?.files()) && follows.iter().all(is_live))
}

/// `update` commits what it writes, so that every clone has the text that is live.
fn require_tracked(project: &Project, texts: &Texts) -> Result<()> {
    let mut ignored = project.installed_among(texts)?.into_iter();
    match ignored.find(|unit| !unit.path().is_within(INSTALLED)) {
        Some(unit) => Err(
            Error::refused(format!("git ignores {unit}, where it would be kept"))
                .help("take that out of .gitignore, then run this again"),
        ),
        None => Ok(()),
    }
}

/// An installer links each client's folder to one copy. Links that nobody has signed yet go along.
fn new_links_to(project: &Project, places: &Places) -> Result<Texts> {
    let (live, trust) = (project.live()?, project.trust()?);
    let is_chosen = |target: &RepoPathBuf| places.contains_key(&Unit::Path(target.clone()));
    let mut texts = Texts::new();
    for (link, target) in &project.layout().links.targets {
        let unit = Unit::Path(link.clone());
        if target.as_ref().is_some_and(is_chosen)
            && project.verdict()?.units.contains_key(&unit)
            && !trust.heads().contains_key(&unit)
        {
            texts.insert(unit, live.content(&live.list(link)?)?);
        }
    }
    Ok(texts)
}

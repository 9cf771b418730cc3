//! What a review is about: each unit's change against the version last approved, and what the
//! scanner finds in it.

use std::collections::{BTreeMap, HashSet};

use base::error::Result;
use base::text::count;
use checkout::Project;
use checkout::screen::{ScanHit, screen_added};
use format::diff::{Action, Diff, FilePatch, Sign};
use format::{
    BeforeAndAfter, Content, File, Mode, RepoPath, RepoPathBuf, SKILL_FILE, SKILLS_FOLDER, Unit,
};
use scan::{Family, Rule};

use crate::legible::spelled_out;
use owner::proposals::{Dossier, Store, accepted_by, newly_guarded};
use owner::vendors::with_submodules_opened;

/// All that one review shows of units.
#[derive(Default)]
pub struct Changes {
    pub units: Vec<UnitChange>,
    /// What the scan finds beyond the units' changes: in the prose, or the size.
    pub other_hits: Vec<ScanHit>,
}

/// One unit before and after, as a reader can take it in.
pub struct UnitChange {
    pub unit: Unit,
    /// Unknown for a proposal that no longer applies.
    pub(crate) contents: Option<BeforeAndAfter>,
    /// The same with no stray byte spelled out, so that each file has its true hash.
    pub(crate) exact: BeforeAndAfter,
    pub(crate) patches: Vec<FilePatch>,
    /// The files that change, and are not text.
    pub(crate) opaque: Vec<(RepoPathBuf, File)>,
    pub hits: Vec<ScanHit>,
    /// What sets it apart where a review has several changes of one unit.
    pub(crate) label: Option<String>,
}

impl Changes {
    pub fn of_units(units: Vec<UnitChange>) -> Self {
        let other_hits = Vec::new();
        Self { units, other_hits }
    }

    /// Those of a proposal on the disk, with what its signers have accepted.
    pub(crate) fn of(store: &Store, dossier: &Dossier) -> Result<Self> {
        let units = units_of(store, dossier)?;
        let hits = units.iter().flat_map(|change| &change.hits);
        let known: HashSet<_> = hits.map(|hit| (hit.place(), hit.finding.rule)).collect();
        let other_hits = dossier.hits.clone();
        let mut changes = Self { units, other_hits };

        let accepted = accepted_by(&dossier.stored);
        for hit in changes.hits_mut() {
            let rule = hit.finding.rule;
            // The ceremony shows the Owner's own code and long edits, and asks for no flag.
            let needs_no_flag = rule.is_new_power() || rule == Rule::TooLarge;
            hit.accepted = (needs_no_flag && dossier.is_from_ceremony())
                || (rule.is_acceptable() && accepted.contains(rule.id()));
        }
        changes.other_hits.retain(|hit| {
            let is_old_power = hit.finding.rule.family() == Family::Power && !hit.blocks();
            !is_old_power && !known.contains(&(hit.place(), hit.finding.rule))
        });
        Ok(changes)
    }

    pub fn hits(&self) -> impl Iterator<Item = &ScanHit> {
        let in_units = self.units.iter().flat_map(|change| &change.hits);
        in_units.chain(&self.other_hits)
    }

    pub fn hits_mut(&mut self) -> impl Iterator<Item = &mut ScanHit> {
        let in_units = self.units.iter_mut().flat_map(|change| &mut change.hits);
        in_units.chain(&mut self.other_hits)
    }

    /// The lines that count against the size cap. Deleting a whole unit leaves nothing to read.
    pub fn lines_to_read(&self) -> usize {
        let kept = self.units.iter().filter(|change| !change.is_deletion());
        let lines = kept.map(|change| change.count(Sign::Added) + change.count(Sign::Removed));
        lines.sum()
    }

    /// `.claude/skills/review`, `11 skills`, or `the policy and 2 skills`.
    pub(crate) fn subject(&self) -> String {
        let changes = self.units.iter();
        let units = BTreeMap::from_iter(changes.map(|change| (&change.unit, change.is_skill())));
        if let [only] = Vec::from_iter(units.keys())[..] {
            return only.to_string();
        }
        let has_policy = units.contains_key(&Unit::Policy);
        let skills = units.values().filter(|is_skill| **is_skill).count();
        let files = units.len() - skills - usize::from(has_policy);
        let parts = [
            has_policy.then(|| "the policy".to_owned()),
            (skills > 0).then(|| count(skills, "skill")),
            (files > 0).then(|| count(files, "file")),
        ];
        match &Vec::from_iter(parts.into_iter().flatten())[..] {
            [first, second, third] => format!("{first}, {second} and {third}"),
            fewer => fewer.join(" and "),
        }
    }
}

/// A proposal's units, and the text that its links and patterns would bring in.
fn units_of(store: &Store, dossier: &Dossier) -> Result<Vec<UnitChange>> {
    let (project, stored) = (store.project, &dossier.stored);
    let Ok(all) = &dossier.contents else {
        let patches = stored.proposal.diff.by_path();
        let units = stored.units.iter();
        return Ok(Vec::from_iter(units.map(|unit| {
            UnitChange::as_stated(unit, Diff::within(&patches, unit))
        })));
    };
    let mut changes = Vec::new();
    for unit in &stored.units {
        let before = match stored.status.is_final() || store.is_read(unit) {
            true => all.before.within(unit),
            false => Content::default(),
        };
        changes.push(UnitChange::between(
            project,
            unit,
            &before,
            &all.after.within(unit),
        ));
    }
    if stored.record.is_none() {
        for (unit, text) in newly_guarded(project, all)? {
            let whole = UnitChange::between(project, &unit, &Content::default(), &text);
            changes.push(whole.labelled("newly guarded"));
        }
    }
    Ok(changes)
}

/// `None` for a new file that is not text. Text that takes the place of a binary file is shown whole.
fn legible_patch(path: &RepoPath, old: Option<&File>, new: Option<&File>) -> Option<FilePatch> {
    match FilePatch::between(path, old, new) {
        Ok(patch) if patch.hashes.is_none() || new.is_none() => Some(patch),
        _ => FilePatch::between(path, None, new)
            .into_iter()
            .find(FilePatch::shows_its_text),
    }
}

impl UnitChange {
    /// Compares two texts of a unit, and scans what the second adds.
    pub fn between(project: &Project, unit: &Unit, before: &Content, after: &Content) -> Self {
        let old = with_submodules_opened(project, before);
        let new = with_submodules_opened(project, after);
        let (before, after) = (spelled_out(&old, &new), spelled_out(&new, &old));
        let (mut patches, mut opaque) = (Vec::new(), Vec::new());
        for (path, old, new) in before.changes(&after) {
            match legible_patch(path, old, new) {
                Some(patch) => patches.push(patch),
                None => opaque.extend(new.map(|file| (path.to_owned(), file.clone()))),
            }
        }
        let mut hits = screen_added(&before, &after);
        for hit in &mut hits {
            // Nobody can read such an edit, so it needs accepting as a new script does.
            if hit.finding.rule == Rule::ScriptChanged
                && opaque.iter().any(|(path, _)| path.as_str() == hit.path)
            {
                hit.finding.rule = Rule::Script;
            }
        }
        Self {
            unit: unit.clone(),
            patches,
            opaque,
            hits: hits.into_iter().map(ScanHit::in_signed_text).collect(),
            contents: Some(BeforeAndAfter { before, after }),
            exact: BeforeAndAfter {
                before: old,
                after: new,
            },
            label: None,
        }
    }

    /// Sets it apart from other changes of its unit, such as those against each head in a dispute.
    pub fn labelled(mut self, label: &str) -> Self {
        self.label = Some(label.to_owned());
        self
    }

    /// What the proposal's own text says, where the files that it is about are not here.
    pub(crate) fn as_stated(unit: &Unit, diff: Diff) -> Self {
        let mut patches = Vec::new();
        let mut opaque = Vec::new();
        for patch in diff.files {
            match (patch.hashes, patch.action) {
                (None, _) | (_, Action::Delete(_)) => patches.push(patch),
                (Some(hashes), _) => {
                    opaque.push((patch.path, File::named_by(Mode::Plain, hashes.new)))
                }
            }
        }
        Self {
            unit: unit.clone(),
            contents: None,
            exact: BeforeAndAfter::default(),
            patches,
            opaque,
            hits: Vec::new(),
            label: None,
        }
    }

    /// A skill in the usual place goes by its slug.
    pub(crate) fn name(&self) -> String {
        if self.unit.path().parent() == SKILLS_FOLDER {
            self.unit.slug().to_owned()
        } else {
            self.unit.to_string()
        }
    }

    /// A word for a unit that is not just edited.
    pub(crate) fn fate(&self) -> Option<&'static str> {
        match self.contents.as_ref()? {
            BeforeAndAfter { before, after } if before == after => Some("unchanged"),
            BeforeAndAfter { before, .. } if before.is_empty() => Some("new"),
            _ => self.is_deletion().then_some("deleted"),
        }
    }

    fn is_deletion(&self) -> bool {
        let contents = self.contents.as_ref();
        contents.is_some_and(|contents| contents.after.is_empty())
    }

    pub(crate) fn count(&self, sign: Sign) -> usize {
        let hunks = self.patches.iter().flat_map(|patch| &patch.hunks);
        let lines = hunks.flat_map(|hunk| &hunk.lines);
        lines.filter(|line| line.sign == sign).count()
    }

    fn files(&self) -> usize {
        self.patches.len() + self.opaque.len()
    }

    fn is_skill(&self) -> bool {
        let skill_file = self.unit.path().join(SKILL_FILE);
        self.unit != Unit::Policy
            && self
                .contents
                .as_ref()
                .is_none_or(|BeforeAndAfter { before, after }| {
                    before.files.contains_key(&skill_file) || after.files.contains_key(&skill_file)
                })
    }
}

/// `+3 -1 in 2 files`.
pub(crate) fn size_of(units: &[UnitChange]) -> String {
    let added: usize = units.iter().map(|unit| unit.count(Sign::Added)).sum();
    let removed: usize = units.iter().map(|unit| unit.count(Sign::Removed)).sum();
    let files = count(units.iter().map(UnitChange::files).sum(), "file");
    format!("+{added} -{removed} in {files}")
}

//! What a review is about: each unit's change against the version last approved, and what the
//! scanner finds in it.

use std::collections::{BTreeMap, HashSet};

use base::error::Result;
use base::text::count;
use checkout::Project;
use checkout::screen::{ScanHit, screen_added};
use format::diff::{Action, Diff, FilePatch, Sign};
use format::{BeforeAndAfter, Content, File, Mode, RepoPathBuf, SKILL_FILE, SKILLS_FOLDER, Unit};
use scan::{Family, Rule};

use crate::legible::spelled_out;
use owner::proposals::{Dossier, Store, accepted_by, newly_guarded};
use owner::vendors::with_submodules_opened;

#[derive(Default)]
pub struct Changes {
    pub units: Vec<UnitChange>,
    /// What the scan finds beyond the units' changes: in the prose, or the size.
    pub other_hits: Vec<ScanHit>,
}

pub struct UnitChange {
    pub unit: Unit,
    /// Unknown for a proposal that no longer applies.
    pub(crate) contents: Option<BeforeAndAfter>,
    pub(crate) patches: Vec<FilePatch>,
    /// The files that change, and are not text.
    pub(crate) opaque: Vec<(RepoPathBuf, File)>,
    pub hits: Vec<ScanHit>,
    /// What sets it apart where a review has several changes of one unit.
    pub(crate) label: Option<String>,
}

impl Changes {
    /// Those of a proposal on the disk, with the text that its links and patterns would bring in.
    pub fn of(store: &Store, dossier: &Dossier) -> Result<Self> {
        let (project, stored) = (store.project, &dossier.stored);
        let patches = stored.proposal.diff.by_path();
        let mut units = Vec::from_iter(stored.units.iter().map(|unit| match &dossier.contents {
            Ok(all) => {
                let is_unread = !stored.status.is_final() && !store.is_read(unit);
                let before = if is_unread {
                    Content::default()
                } else {
                    all.before.within(unit)
                };
                let own = BeforeAndAfter {
                    before,
                    after: all.after.within(unit),
                };
                UnitChange::between(project, unit, &own)
            }
            Err(_) => UnitChange::as_stated(unit, Diff::within(&patches, unit)),
        }));
        if let (Ok(all), None) = (&dossier.contents, &stored.record) {
            for (unit, after) in newly_guarded(project, all)? {
                let whole = BeforeAndAfter {
                    before: Content::default(),
                    after,
                };
                units.push(UnitChange::between(project, &unit, &whole).labelled("newly guarded"));
            }
        }

        let accepted = accepted_by(stored);
        let is_signed = dossier.is_from_ceremony();
        let mut other_hits = dossier.hits.clone();
        for hit in units
            .iter_mut()
            .flat_map(|change| &mut change.hits)
            .chain(&mut other_hits)
        {
            let rule = hit.finding.rule;
            // The ceremony shows the Owner's own code and long edits, and asks for no flag.
            let needs_no_flag = is_signed && (rule.is_new_power() || rule == Rule::TooLarge);
            hit.accepted = needs_no_flag || (rule.is_acceptable() && accepted.contains(rule.id()));
        }

        let key = |hit: &ScanHit| (hit.place(), hit.finding.rule);
        let known: HashSet<_> = units.iter().flat_map(|it| &it.hits).map(key).collect();
        other_hits.retain(|hit| {
            let is_old_power = hit.finding.rule.family() == Family::Power && !hit.blocks();
            !is_old_power && !known.contains(&key(hit))
        });
        Ok(Self { units, other_hits })
    }

    pub fn hits(&self) -> impl Iterator<Item = &ScanHit> {
        let in_units = self.units.iter().flat_map(|it| &it.hits);
        in_units.chain(&self.other_hits)
    }

    pub fn hits_mut(&mut self) -> impl Iterator<Item = &mut ScanHit> {
        let in_units = self.units.iter_mut().flat_map(|it| &mut it.hits);
        in_units.chain(&mut self.other_hits)
    }

    /// The lines that count against the size cap. Deleting a whole unit leaves nothing to read.
    pub fn lines_to_read(&self) -> usize {
        let kept = self.units.iter().filter(|it| it.fate() != "deleted");
        kept.map(|it| it.count(Sign::Added) + it.count(Sign::Removed))
            .sum()
    }

    /// `.claude/skills/review`, `11 skills`, or `the policy and 2 skills`.
    pub(crate) fn subject(&self) -> String {
        let units = BTreeMap::from_iter(
            self.units
                .iter()
                .map(|change| (&change.unit, change.is_skill())),
        );
        if let [only] = Vec::from_iter(units.keys())[..] {
            return only.to_string();
        }
        let has_policy = units.contains_key(&Unit::Policy);
        let skills = units.values().filter(|is_skill| **is_skill).count();
        let files = units.len() - skills - usize::from(has_policy);
        let parts = [
            has_policy.then(|| "the policy".to_owned()),
            (skills > 0).then(|| count(skills, "skill")),
            (files > 0).then(|| count(files, "other file")),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" and ")
    }
}

impl UnitChange {
    pub fn between(project: &Project, unit: &Unit, contents: &BeforeAndAfter) -> Self {
        let old = with_submodules_opened(project, &contents.before);
        let new = with_submodules_opened(project, &contents.after);
        let before = spelled_out(&old, &new);
        let after = spelled_out(&new, &old);
        let mut patches = Vec::new();
        let mut opaque = Vec::new();
        for (path, old, new) in before.changes(&after) {
            let patch = FilePatch::between(path, old, new)
                .ok()
                .filter(|patch| patch.hashes.is_none() || new.is_none());
            // Text that takes the place of a binary file is shown whole.
            let whole = || {
                FilePatch::between(path, None, new)
                    .ok()
                    .filter(FilePatch::shows_its_text)
            };
            match patch.or_else(whole) {
                Some(patch) => patches.push(patch),
                None => opaque.extend(new.map(|file| (path.to_owned(), file.clone()))),
            }
        }
        let mut hits = screen_added(&before, &after);
        for hit in &mut hits {
            // Nobody can read such an edit, so it needs accepting as a new script does.
            let is_unread = || opaque.iter().any(|(path, _)| path.as_str() == hit.path);
            if hit.finding.rule == Rule::ScriptChanged && is_unread() {
                hit.finding.rule = Rule::Script;
            }
        }
        Self {
            unit: unit.clone(),
            patches,
            opaque,
            hits: hits.into_iter().map(ScanHit::in_signed_text).collect(),
            contents: Some(BeforeAndAfter { before, after }),
            label: None,
        }
    }

    /// For a unit in dispute, which is shown against each of its heads.
    pub fn against(self, head: &str) -> Self {
        self.labelled(&format!("against {head}"))
    }

    pub fn labelled(self, label: &str) -> Self {
        Self {
            label: Some(label.to_owned()),
            ..self
        }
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

    /// Empty for a unit that is only changed.
    pub(crate) fn fate(&self) -> &'static str {
        match &self.contents {
            Some(it) if it.before == it.after => "unchanged",
            Some(it) if it.before.is_empty() => "new",
            Some(it) if it.after.is_empty() => "deleted",
            _ => "",
        }
    }

    pub(crate) fn count(&self, sign: Sign) -> usize {
        let hunks = self.patches.iter().flat_map(|patch| &patch.hunks);
        let lines = hunks.flat_map(|hunk| &hunk.lines);
        lines.filter(|line| line.sign == sign).count()
    }

    pub(crate) fn files(&self) -> usize {
        self.patches.len() + self.opaque.len()
    }

    fn is_skill(&self) -> bool {
        let skill_file = self.unit.path().join(SKILL_FILE);
        let has_one = |it: &BeforeAndAfter| {
            it.before.files.contains_key(&skill_file) || it.after.files.contains_key(&skill_file)
        };
        self.unit != Unit::Policy && self.contents.as_ref().is_none_or(has_one)
    }
}

/// `+3 -1 in 2 files`.
pub(crate) fn size_of(units: &[UnitChange]) -> String {
    let lines = |sign| units.iter().map(|it| it.count(sign)).sum::<usize>();
    let files = count(units.iter().map(UnitChange::files).sum(), "file");
    format!(
        "+{} -{} in {files}",
        lines(Sign::Added),
        lines(Sign::Removed)
    )
}

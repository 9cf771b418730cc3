//! Results kept beside a proposal, bound to its rationale and to the content that they were measured on.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use base::error::Result;
use base::version::Stated;
use base::{frontmatter, limits, text};
use checkout::Project;
use format::suite::Suite;
use format::{
    BeforeAndAfter, Content, Digest, FOLDER, File, Proposal, ProposalId, ProposalName, RepoPath,
    SKILL_FILE, Time,
};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use system::disk::{self, Batch};
use system::process;

const FORMAT: u32 = 1;

/// The command that measured a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Eval,
    Panel,
}

impl Source {
    const ALL: [Self; 2] = [Self::Eval, Self::Panel];

    pub fn name(self) -> &'static str {
        if self == Self::Eval { "eval" } else { "panel" }
    }

    fn ending(self) -> String {
        format!(".{self}.json")
    }

    fn is_of(self, id: ProposalId, file_name: &str) -> bool {
        let stem = file_name.strip_suffix(&self.ending());
        let name = stem.and_then(|stem| ProposalName::of_file(&format!("{stem}.md")));
        name.is_some_and(|name| name.id() == id)
    }
}

impl Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// The exact texts that a result was measured on.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    /// Of its rationale. Signing a draft gives it another file, and must not make its results stale.
    proposal_sha256: Digest,
    digest_before: Digest,
    digest_after: Digest,
}

impl Binding {
    pub fn of(proposal: &Proposal, BeforeAndAfter { before, after }: &BeforeAndAfter) -> Self {
        Self {
            proposal_sha256: Digest::of(proposal.rationale()),
            digest_before: before.digest(),
            digest_after: after.digest(),
        }
    }
}

/// What a run came to.
#[derive(Default, Serialize, Deserialize)]
pub struct Conclusion {
    pub passed: bool,
    /// A judge disagreed, in this run or in an earlier one on the same text, and none has agreed since.
    #[serde(default)]
    pub held_by_judge: bool,
    /// Whether `eval` found harm. Where a stored result does not say, any failure is taken for that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub is_worse: Option<bool>,
    /// What each reviewer who voted against it said, by lens.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub objections: BTreeMap<String, String>,
    pub summary: String,
}

/// A result's file. The `report` is for people, and is never read again.
#[derive(Serialize, Deserialize)]
struct ResultFile<Report> {
    format_version: u32,
    #[serde(flatten)]
    binding: Binding,
    created_at: Time,
    #[serde(flatten)]
    conclusion: Conclusion,
    report: Report,
}

/// What a stored result says of a proposal as it is today.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Passing,
    Failing,
    /// Measured on other text, or unreadable.
    Stale,
}

/// A stored result, as the Owner sees it at review.
#[derive(Serialize)]
pub struct StoredResult {
    pub source: Source,
    pub state: State,
    pub held_by_judge: bool,
    /// This holds also once it is stale. Signing on top of another proposal changes the text, and
    /// mends nothing.
    pub is_worse: bool,
    pub objections: BTreeMap<String, String>,
    pub summary: String,
}

impl Display for StoredResult {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = match self.state {
            State::Passing => "passing",
            State::Failing => "failing",
            State::Stale => "stale",
        };
        write!(out, "{state}: {}", self.summary)
    }
}

/// A run that was interrupted does not replace an earlier one.
pub fn save(
    project: &Project,
    name: &ProposalName,
    source: Source,
    binding: Binding,
    conclusion: Conclusion,
    report: impl Serialize,
) -> Result<()> {
    let earlier = best(project, name, source, Some(&binding));
    if process::is_interrupted() && earlier.is_some_and(|result| result.state != State::Stale) {
        return Ok(());
    }
    let json = text::ascii_json(&ResultFile {
        format_version: FORMAT,
        binding,
        created_at: project.now,
        conclusion,
        report,
    });
    let _lock = project.lock()?;
    let mut batch = Batch::new(&project.site.root);
    batch.write(&name.beside(&source.ending()), json.as_bytes());
    batch.commit()
}

/// What is stored for a proposal. With no `binding`, it no longer applies, so all of it is stale.
pub fn load(
    project: &Project,
    name: &ProposalName,
    binding: Option<&Binding>,
) -> Vec<StoredResult> {
    let found = Source::ALL.map(|source| best(project, name, source, binding));
    found.into_iter().flatten().collect()
}

/// Whether a file of the proposals' folder holds a result for a number.
pub(crate) fn is_of(id: ProposalId, file_name: &str) -> bool {
    Source::ALL.iter().any(|source| source.is_of(id, file_name))
}

/// A result stays under the name that its proposal had as a draft, so there may be several. One
/// that is fresh comes first, and then the one under the present name.
fn best(
    project: &Project,
    name: &ProposalName,
    source: Source,
    binding: Option<&Binding>,
) -> Option<StoredResult> {
    let mut files = disk::names_in(&project.site.root.join(FOLDER));
    files.retain(|file| source.is_of(name.id(), file));
    files.sort_by_key(|file| FOLDER.join(file) != name.beside(&source.ending()));
    let found = files
        .iter()
        .map(|file| read(project, &FOLDER.join(file), source, binding));
    found.min_by_key(|result| (result.state == State::Stale, !result.is_worse))
}

fn read(
    project: &Project,
    path: &RepoPath,
    source: Source,
    binding: Option<&Binding>,
) -> StoredResult {
    // A file that cannot be read is stale like one that cannot be parsed, and so passes nothing.
    let bytes = disk::read(&project.site.root.join(path), limits::FILE_BYTES).unwrap_or_default();
    let is_known = Stated::in_json(&bytes).require_at_most(FORMAT).is_ok();
    let parsed = text::decode(&bytes).map(serde_json::from_str::<ResultFile<IgnoredAny>>);
    let stale = |why: &str| {
        let conclusion = Conclusion {
            summary: why.to_owned(),
            ..Conclusion::default()
        };
        (State::Stale, conclusion)
    };
    let mut found = parsed.iter().flatten().map(|stored| &stored.conclusion);
    let has_found_harm = found.any(|found| !found.passed && found.is_worse != Some(false));
    let (state, conclusion) = match parsed {
        _ if !is_known => stale("a later release wrote it; upgrade skill-patch"),
        Ok(Ok(stored)) if Some(&stored.binding) != binding => {
            stale("it was measured on other text")
        }
        Ok(Ok(stored)) if stored.conclusion.passed => (State::Passing, stored.conclusion),
        Ok(Ok(stored)) => (State::Failing, stored.conclusion),
        _ => stale(&format!("{path} cannot be read")),
    };
    StoredResult {
        source,
        state,
        held_by_judge: conclusion.held_by_judge,
        is_worse: source == Source::Eval && is_known && has_found_harm,
        objections: conclusion.objections,
        summary: conclusion.summary,
    }
}

/// What a change to these units must be measured by. A run need not touch a skill's other files,
/// so any change to those is for the panel.
pub fn needed<'a>(
    BeforeAndAfter { before, after }: &BeforeAndAfter,
    units: impl Iterator<Item = &'a RepoPath>,
) -> Vec<Source> {
    let units: BTreeSet<_> = units.collect();
    let mut needed = BTreeSet::new();
    for (path, old, new) in before.changes(after) {
        let folder = path.parent();
        let is_skill_file = path.file_name() == SKILL_FILE && units.contains(folder);
        if let Some(texts) = old.and_then(File::text).zip(new.and_then(File::text))
            && is_skill_file
        {
            needed.extend(for_skill_file(before, folder, texts));
        } else if path.prefixes().any(|prefix| units.contains(prefix)) {
            needed.insert(Source::Panel);
        }
    }
    Vec::from_iter(needed)
}

/// Tasks cover the body, and triggers the frontmatter. A benchmark is shown both.
fn for_skill_file(live: &Content, folder: &RepoPath, (old, new): (&str, &str)) -> Vec<Source> {
    if !benchmarks(live, folder).is_empty() {
        return vec![Source::Eval];
    }
    // Evals that cannot be read must not stand in the way of the proposal that mends them.
    let suite = Suite::of_skill(live, folder).unwrap_or_default();
    let [(old_head, old_body), (new_head, new_body)] =
        [old, new].map(|text| frontmatter::split(text).unwrap_or(("", text)));
    let mut needed = Vec::new();
    if old_head != new_head {
        needed.push(measured_by(&suite.triggers));
    }
    if old_body != new_body || needed.is_empty() {
        needed.push(measured_by(&suite.tasks));
    }
    needed
}

fn measured_by<Case>(cases: &[Case]) -> Source {
    match cases {
        [] => Source::Panel,
        _ => Source::Eval,
    }
}

/// The benchmark files among a skill's, by path.
pub fn benchmarks<'a>(content: &'a Content, folder: &RepoPath) -> Vec<(&'a str, &'a [u8])> {
    let folder = folder.join("benchmarks");
    let files = content.files.iter();
    files
        .filter(|(path, _)| path.parent() == folder && is_yaml(path))
        .filter_map(|(path, file)| Some((path.as_str(), file.bytes.as_deref()?)))
        .collect()
}

fn is_yaml(path: &str) -> bool {
    let path = path.to_lowercase();
    path.ends_with(".yaml") || path.ends_with(".yml")
}

//! Results kept beside a proposal, bound to its rationale and to the content that they were measured on.

use std::collections::BTreeSet;

use base::error::Result;
use base::version::Stated;
use base::{frontmatter, limits, text};
use checkout::Project;
use chrono::{DateTime, Utc};
use format::{BeforeAndAfter, Content, Digest, File, Proposal, ProposalName};
use format::{FOLDER, ProposalId, SKILL_FILE};
use format::{RepoPath, RepoPathBuf};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use system::disk::{self, Batch};

use format::suite::Suite;
use system::process;

const FORMAT: u32 = 1;

/// The command that measured a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Eval,
    Panel,
}

impl Source {
    pub const ALL: [Self; 2] = [Self::Eval, Self::Panel];

    /// The command that makes it.
    pub fn name(self) -> &'static str {
        if self == Self::Eval { "eval" } else { "panel" }
    }

    fn is_of(self, id: ProposalId, file_name: &str) -> bool {
        let stem = file_name.strip_suffix(&format!(".{}.json", self.name()));
        let name = stem.and_then(|stem| ProposalName::of_file(&format!("{stem}.md")));
        name.is_some_and(|name| name.id() == id)
    }

    pub fn path(self, name: &ProposalName) -> RepoPathBuf {
        name.beside(&format!(".{}.json", self.name()))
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
#[derive(Serialize, Deserialize)]
pub struct Conclusion {
    pub passed: bool,
    /// A judge disagreed, in this run or in an earlier one on the same text, and none has agreed since.
    #[serde(default)]
    pub held_by_judge: bool,
    pub summary: String,
}

/// A result's file.
#[derive(Serialize, Deserialize)]
struct ResultFile {
    format_version: u32,
    #[serde(flatten)]
    binding: Binding,
    created_at: DateTime<Utc>,
    #[serde(flatten)]
    conclusion: Conclusion,
    report: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Passing,
    Failing,
    /// Measured on other text, or unreadable.
    Stale,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passing => "passing",
            Self::Failing => "failing",
            Self::Stale => "stale",
        }
    }
}

/// A stored result, as the Owner sees it at review.
#[derive(Serialize)]
pub struct StoredResult {
    pub source: &'static str,
    pub state: State,
    pub held_by_judge: bool,
    pub summary: String,
}

/// A run that was interrupted does not replace an earlier one.
pub fn save(
    project: &Project,
    name: &ProposalName,
    source: Source,
    binding: Binding,
    conclusion: Conclusion,
    report: Value,
) -> Result<()> {
    let is_fresh =
        |earlier: &StoredResult| earlier.source == source.name() && earlier.state != State::Stale;
    if process::is_interrupted() && load(project, name, Some(&binding)).iter().any(is_fresh) {
        return Ok(());
    }
    let stored = ResultFile {
        format_version: FORMAT,
        binding,
        created_at: project.now,
        conclusion,
        report,
    };
    let _lock = project.lock()?;
    let mut batch = Batch::new(&project.site.root);
    batch.write(
        &source.path(name),
        base::text::ascii_json(&stored).as_bytes(),
    );
    batch.commit()
}

/// What is stored for a proposal. With no `binding`, it no longer applies, so all of it is stale.
pub fn load(
    project: &Project,
    name: &ProposalName,
    binding: Option<&Binding>,
) -> Vec<StoredResult> {
    let files = disk::names_in(&project.site.root.join(FOLDER));
    let best = Source::ALL.into_iter().filter_map(|source| {
        // A result stays under the name that the proposal had as a draft.
        let earlier = files
            .iter()
            .filter(|file| source.is_of(name.id(), file))
            .map(|file| FOLDER.join(file));
        let paths = std::iter::once(source.path(name)).chain(earlier);
        let found = paths.filter_map(|path| read(project, &path, source, binding));
        found.min_by_key(|result| result.state == State::Stale)
    });
    best.collect()
}

/// Whether a file of the proposals' folder holds a result for a number.
pub fn is_of(id: ProposalId, file_name: &str) -> bool {
    Source::ALL.iter().any(|source| source.is_of(id, file_name))
}

fn read(
    project: &Project,
    path: &RepoPath,
    source: Source,
    binding: Option<&Binding>,
) -> Option<StoredResult> {
    let bytes =
        disk::read_if_there(&project.site.root.join(path), limits::FILE_BYTES).transpose()?;
    let bytes = bytes.unwrap_or_default();
    let is_known = Stated::in_json(&bytes).require_at_most(FORMAT).is_ok();
    let stored = serde_json::from_str::<ResultFile>(text::decode(&bytes).unwrap_or_default());
    let stale = |summary| StoredResult {
        source: source.name(),
        state: State::Stale,
        held_by_judge: false,
        summary,
    };
    Some(match stored.ok() {
        _ if !is_known => stale("a later release wrote it; upgrade skill-patch".to_owned()),
        Some(stored) if Some(&stored.binding) != binding => {
            stale("it was measured on other text".to_owned())
        }
        Some(ResultFile {
            conclusion:
                Conclusion {
                    passed,
                    held_by_judge,
                    summary,
                },
            ..
        }) => {
            let state = if passed {
                State::Passing
            } else {
                State::Failing
            };
            StoredResult {
                source: source.name(),
                state,
                held_by_judge,
                summary,
            }
        }
        None => stale(format!("{path} cannot be read")),
    })
}

/// What a change to these units must be measured by. A run need not touch a skill's other files,
/// so any change to those is for the panel.
pub fn needed<'a>(
    BeforeAndAfter { before, after }: &BeforeAndAfter,
    units: impl Iterator<Item = &'a RepoPath>,
) -> Vec<Source> {
    let units: BTreeSet<_> = units.collect();
    let mut needed = Vec::new();
    for (path, old, new) in before.changes(after) {
        let folder = path.parent();
        let is_skill_file = path.file_name() == SKILL_FILE && units.contains(folder);
        match old.and_then(File::text).zip(new.and_then(File::text)) {
            Some(texts) if is_skill_file => needed.extend(for_skill_file(before, folder, texts)),
            _ if path.prefixes().any(|it| units.contains(it)) => needed.push(Source::Panel),
            _ => {}
        }
    }
    Source::ALL
        .into_iter()
        .filter(|it| needed.contains(it))
        .collect()
}

/// Tasks cover the body, and triggers the frontmatter. A benchmark is shown both.
fn for_skill_file(live: &Content, folder: &RepoPath, (old, new): (&str, &str)) -> Vec<Source> {
    if !benchmarks(live, folder).is_empty() {
        return vec![Source::Eval];
    }
    // Evals that cannot be read must not stand in the way of the proposal that mends them.
    let suite = Suite::of_skill(live, folder).unwrap_or_default();
    let [old, new] = [old, new].map(|text| frontmatter::split(text).unwrap_or(("", text)));
    let source = |is_covered| {
        if is_covered {
            Source::Eval
        } else {
            Source::Panel
        }
    };
    let mut needed = Vec::new();
    if old.0 != new.0 {
        needed.push(source(!suite.triggers.is_empty()));
    }
    if old.1 != new.1 || needed.is_empty() {
        needed.push(source(!suite.tasks.is_empty()));
    }
    needed
}

/// The benchmark files among a skill's, by path.
pub fn benchmarks<'a>(content: &'a Content, folder: &RepoPath) -> Vec<(&'a str, &'a [u8])> {
    let folder = folder.join("benchmarks");
    let is_benchmark = |path: &RepoPath| {
        path.parent() == folder
            && [".yaml", ".yml"]
                .iter()
                .any(|it| path.to_lowercase().ends_with(it))
    };
    let files = content.files.iter().filter(|(path, _)| is_benchmark(path));
    files
        .filter_map(|(path, file)| Some((path.as_str(), file.bytes.as_deref()?)))
        .collect()
}

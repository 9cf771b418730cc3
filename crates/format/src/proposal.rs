//! A proposal, parsed from one read of its file: what is shown, verified and applied all comes from these bytes.

use std::borrow::Cow;

use base::error::{Error, Kind, Mistake, Result};
use base::version::Stated;
use base::{frontmatter, limits, text};
use serde::{Deserialize, Serialize};

use crate::diff::{Diff, Locate};
use crate::{Content, Digest, FORMAT, File, Mode, ProposalId, ProposalName, RepoPath};
use crate::{Statement, StatementId, fence};

/// Starts the line of the frontmatter that holds the id of the proposal's statement.
pub(crate) const STATEMENT_KEY: &str = "statement: ";

/// Where a proposal is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Unsigned, or signed by fewer than the threshold.
    Draft,
    Shadow,
    Promoted,
    Retired,
}

impl Status {
    pub const ALL: [Self; 4] = [Self::Draft, Self::Shadow, Self::Promoted, Self::Retired];

    pub fn name(self) -> &'static str {
        match self {
            Self::Draft => "draft",
            Self::Shadow => "shadow",
            Self::Promoted => "promoted",
            Self::Retired => "retired",
        }
    }

    pub fn is_final(self) -> bool {
        matches!(self, Self::Promoted | Self::Retired)
    }
}

/// Where a vendor's files came from. It is for readers, and no rule relies on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The folder that holds the files.
    pub target: String,
    pub source: String,
    /// The commit, or the branch or tag where a lock file has no more.
    pub revision: Option<String>,
    /// What says so: a lock file's name, or `git`.
    pub stated_by: String,
}

/// The frontmatter. The Python tool's proposals agree on very little, so every key is optional here.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Header {
    pub id: Option<String>,
    pub skill_slug: Option<String>,
    pub archetype: Option<String>,
    pub proposed_at: Option<String>,
    pub sha256_of_diff: Option<String>,
    pub status: Option<String>,
    pub proposal_type: Option<String>,
    pub proposal_target: Option<String>,
    pub format_version: Option<u32>,
    pub file_name: Option<String>,
    pub statement: Option<String>,
    pub source_lessons: serde_json::Value,
    pub origins: Vec<Origin>,
    pub accepted: Option<Vec<String>>,
}

impl Header {
    /// Reads the frontmatter alone, which is enough to list a proposal that could never land.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Self::split(text::decode(bytes)?).map(|(header, ..)| header)
    }

    fn split(text: &str) -> Result<(Self, &str, &str)> {
        let missing = || Error::malformed("it has no frontmatter between two `---` lines");
        let (yaml, body) = frontmatter::split(text).ok_or_else(missing)?;
        Ok((frontmatter::parse(yaml)?, yaml, body))
    }

    /// The Python tool's proposals, which state no format, count as format 1.
    pub fn format(&self) -> u32 {
        self.format_version.unwrap_or(1).max(1)
    }

    /// The status that the Python tool wrote into the file. It can end a proposal's life, and never advance it.
    pub fn claimed_status(&self) -> Option<Status> {
        let claimed = self.status.as_deref()?;
        Status::ALL
            .into_iter()
            .find(|status| status.name().eq_ignore_ascii_case(claimed))
    }

    pub fn slug(&self) -> Option<&str> {
        let folder = || {
            self.proposal_target
                .as_deref()
                .map(|target| RepoPath::new(target).parent().file_name())
        };
        self.skill_slug.as_deref().or_else(folder)
    }
}

/// A rationale and a diff, as people read them. All that its frontmatter says is only a claim.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub name: ProposalName,
    /// The whole file, which is what plain gpg signs.
    pub bytes: Vec<u8>,
    pub header: Header,
    /// The frontmatter, and all other text outside the diff's fence.
    pub prose: String,
    pub diff: Diff,
    /// The hash of the fence's body: the value of the commit trailer.
    pub sha: Digest,
}

impl Proposal {
    pub fn parse(name: ProposalName, bytes: Vec<u8>) -> Result<Self> {
        let path = name.text_path();
        Self::read(name, bytes).map_err(|error| {
            let advised = if error.help.is_empty() {
                error.help("draft it again: skill-patch propose")
            } else {
                error
            };
            match advised.kind {
                Kind::Mistake(Mistake::TwoDiffs) => advised.in_file(path),
                _ => advised.in_file(path).with_kind(Mistake::Malformed),
            }
        })
    }

    fn read(name: ProposalName, bytes: Vec<u8>) -> Result<Self> {
        if bytes.len() > limits::PROPOSAL_BYTES {
            return Err(Error::malformed(format!(
                "it is over {}",
                limits::describe(limits::PROPOSAL_BYTES)
            )));
        }
        let text = with_plain_line_ends(text::decode(&bytes)?);
        let (header, yaml, body) = Header::split(&text).or_else(|error| {
            Stated::in_frontmatter(&text).require_at_most(FORMAT)?;
            Err(error)
        })?;
        check_identity(&header, &name)?;
        let kind = header.proposal_type.as_deref().unwrap_or_default();
        let is_whole_body = kind == "create-new-skill" && header.format_version.is_none();
        let languages: &[&str] = match kind {
            "adopt" => &["manifest"],
            _ if is_whole_body => &["markdown", "md"],
            _ => &["diff", "patch"],
        };
        let missing = || {
            Error::malformed(format!(
                "it has no `{}` fence, so it changes nothing",
                languages[0]
            ))
        };
        let fenced = fence::find(body, languages)?.ok_or_else(missing)?;
        let inner = &body[fenced.body];
        let sha = check_hash(&header, inner, is_whole_body)?;
        let diff = match kind {
            "adopt" => Diff::of_manifest(inner)?,
            _ if is_whole_body => creation(&header, inner)?,
            // A root, or a statement that only retires, changes no file.
            _ if inner.is_empty() && header.format() == FORMAT => Diff::default(),
            _ => Diff::parse(inner)?,
        };
        let (above, below) = (&body[..fenced.whole.start], &body[fenced.whole.end..]);
        Ok(Self {
            prose: format!("---\n{yaml}---\n{above}{below}"),
            name,
            header,
            diff,
            sha,
            bytes,
        })
    }

    pub fn id(&self) -> ProposalId {
        self.name.id()
    }

    /// The statement that its frontmatter names. Formats 1 and 2 have none.
    pub fn statement(&self) -> Option<StatementId> {
        self.header.statement.as_ref()?.parse().ok()
    }

    /// The hash of a proposal's file, without the line that names its statement. `None` if there
    /// is no such line.
    pub fn hash_for(bytes: &[u8], id: StatementId) -> Option<Digest> {
        let text = with_plain_line_ends(text::decode(bytes).ok()?);
        let (above, below) = text.split_once(&format!("\n{STATEMENT_KEY}\"{id}\"\n"))?;
        // Some editors save a file without its last line end.
        let below = below.strip_suffix('\n').unwrap_or(below);
        Some(Digest::of(format!("{above}\n{below}\n")))
    }

    /// Whether a file and a statement name each other.
    pub fn is_of(bytes: &[u8], id: StatementId, statement: &Statement) -> bool {
        Self::hash_for(bytes, id) == Some(statement.proposal)
    }

    /// All that it says in words, without the headings that every proposal has.
    pub fn rationale(&self) -> String {
        let (_, body) = frontmatter::split(&self.prose).unwrap_or_default();
        let title = format!("# {}", self.id());
        let headings = [
            &title,
            "## Rationale",
            "## Proposed diff",
            "## Proposed manifest",
        ];
        let lines: Vec<_> = body
            .lines()
            .filter(|line| !headings.contains(line))
            .collect();
        lines.join("\n").trim().to_owned()
    }
}

/// A file whose first line ends in CRLF was saved that way throughout. In any other, a CR belongs to the diff.
fn with_plain_line_ends(text: &str) -> Cow<'_, str> {
    let saved_as_crlf = text
        .split_once('\n')
        .is_some_and(|(first, _)| first.ends_with('\r'));
    if saved_as_crlf {
        text.replace("\r\n", "\n").into()
    } else {
        text.into()
    }
}

impl Diff {
    /// Reads a patch as a user saved it: a bare diff, or a document with one in a fence.
    pub fn from_patch_file(bytes: &[u8], locate: Locate) -> Result<Self> {
        let text = with_plain_line_ends(text::decode(bytes)?);
        let is_bare = ["diff ", "--- "]
            .iter()
            .any(|start| text.trim_start().starts_with(start));
        match if is_bare {
            None
        } else {
            fence::find(&text, &["diff", "patch"])?
        } {
            Some(fenced) => Self::parse_with(&text[fenced.body], locate),
            None => Self::parse_with(&text, locate),
        }
    }
}

/// The signed text must name the file that it is in, or a copy under another name could be promoted again.
fn check_identity(header: &Header, name: &ProposalName) -> Result<()> {
    let format_version = header.format();
    Stated { format_version }.require_at_most(FORMAT)?;
    let id = header
        .id
        .as_deref()
        .ok_or_else(|| Error::malformed("its frontmatter has no id"))?;
    let renamed = header
        .file_name
        .as_ref()
        .is_some_and(|stated| stated.strip_suffix(".md") != Some(name.stem()));
    if id.parse::<ProposalId>()? != name.id() || renamed {
        let original = header.file_name.as_deref().unwrap_or(id);
        return Err(Error::malformed(format!(
            "its text says that it is {original}, so it was renamed or copied"
        )));
    }
    Ok(())
}

fn check_hash(header: &Header, inner: &str, optional: bool) -> Result<Digest> {
    let actual = Digest::of(inner);
    match header.sha256_of_diff.as_deref() {
        None if optional => Ok(actual),
        Some(stated)
            if stated
                .parse::<Digest>()
                .is_ok_and(|stated| stated == actual) =>
        {
            Ok(actual)
        }
        stated => Err(
            Error::malformed("its diff does not hash to its sha256_of_diff").note(format!(
                "it states {}; the diff hashes to {actual}",
                stated.unwrap_or("none")
            )),
        ),
    }
}

/// The Python tool's form of a new skill, as a diff.
fn creation(header: &Header, body: &str) -> Result<Diff> {
    let missing =
        || Error::malformed("a new skill needs a proposal_target: the path of its SKILL.md");
    let target = header.proposal_target.as_deref().ok_or_else(missing)?;
    let path = RepoPath::parse(target)?.to_owned();
    let files = [(path, File::new(Mode::Plain, body.as_bytes()))].into();
    Diff::between(&Content::default(), &Content { files })
}

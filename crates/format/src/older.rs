//! What formats 1 and 2 stored beside the text of a proposal. It is read in order to list, to
//! show and to migrate, and is never written.

use std::collections::BTreeSet;

use base::error::{Error, Result};
use base::{frontmatter, limits, text};
use serde::Deserialize;

use crate::diff::Diff;
use crate::{Content, Digest, Policy, Proposal, ProposalName, RepoPathBuf, Status, Time, Unit};

/// A proposal with its state. Anyone could have written both.
#[derive(Clone, Debug)]
pub struct Filed {
    pub proposal: Proposal,
    pub state: State,
    pub terms: Terms,
}

/// The `.state.json` beside a proposal.
#[derive(Clone, Debug, Deserialize)]
pub struct State {
    pub status: Status,
    pub applied_at: Option<Time>,
    /// Armoured signatures of the proposal.
    #[serde(default)]
    pub signatures: Vec<String>,
    #[serde(default)]
    pub waivers: Vec<Waiver>,
}

/// A signed reason for promoting a proposal early.
#[derive(Clone, Debug, Deserialize)]
pub struct Waiver {
    pub reason: String,
    pub signature: String,
}

/// What a proposal's frontmatter says that it does.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Terms {
    pub units: Vec<Part>,
    /// The repository that it was signed for. Format 1 does not say.
    pub repository: Option<String>,
    /// Why it need not wait.
    pub waiver: Option<String>,
    /// The approvals that it takes back, by their names.
    pub revokes: Vec<Digest>,
}

/// One unit's share of a proposal. Its digests are those of [`crate::Content::digest`].
#[derive(Clone, Debug, Deserialize)]
pub struct Part {
    pub target: Unit,
    /// An adoption, which signs the files as they stand, has none.
    pub digest_before: Option<Digest>,
    pub digest_after: Digest,
    /// The approvals that it replaces, by their names. Format 1 does not say.
    pub follows: Option<BTreeSet<Digest>>,
    /// The lines of its manifest, where it is adopted beside a diff of other units.
    pub adopts: Option<Vec<String>>,
}

/// A signature, and the bytes that it must be over.
pub struct Signed {
    pub message: Vec<u8>,
    pub signature: Vec<u8>,
    /// An SSH signature holds no time, so the message ends in one.
    pub time: Option<Time>,
}

impl Filed {
    pub fn read(name: ProposalName, text: Vec<u8>, state: &[u8]) -> Result<Self> {
        let proposal = Proposal::parse(name, text)?;
        Ok(Self {
            terms: Terms::of(&proposal)?,
            state: State::parse(state)?,
            proposal,
        })
    }

    /// The name by which later proposals follow it, or revoke it.
    pub fn name(&self) -> Digest {
        let Self {
            proposal, terms, ..
        } = self;
        if proposal.header.file_name.is_some() {
            return Digest::of(&proposal.bytes);
        }
        let units = Vec::from_iter(terms.units.iter().map(|part| part.target.to_string()));
        let paths = Vec::from_iter(proposal.diff.paths().map(|path| path.as_str()));
        let (units, paths) = (units.join("\0"), paths.join("\0"));
        Digest::of(format!(
            "proposal {} {}\0{units}\0\0{paths}",
            proposal.id(),
            proposal.sha
        ))
    }

    pub fn is_promoted(&self) -> bool {
        self.state.status == Status::Promoted
    }

    pub fn is_revocation(&self) -> bool {
        self.is_promoted() && !self.terms.revokes.is_empty()
    }

    pub fn part(&self, unit: &Unit) -> Option<&Part> {
        self.terms.units.iter().find(|part| part.target == *unit)
    }

    pub fn changes(&self, unit: &Unit) -> bool {
        self.part(unit).is_some() || self.proposal.diff.paths().any(|path| unit.contains(path))
    }

    /// Whether it signs a unit's files as they stand, and not a diff of them.
    pub fn adopts(&self, unit: &Unit) -> bool {
        self.proposal.header.proposal_type.as_deref() == Some("adopt")
            || self.part(unit).is_some_and(|part| part.adopts.is_some())
    }

    /// What it makes of a unit's files, if it fits them. Those that it adopts are only hashes.
    pub fn result(&self, unit: &Unit, before: &Content) -> Option<Content> {
        let part = self.part(unit);
        let diff = match part.and_then(|part| part.adopts.as_ref()) {
            Some(lines) => Diff::of_manifest(&lines.join("\n")).ok()?,
            None => Diff::within(&self.proposal.diff.by_path(), unit),
        };
        let after = diff
            .apply(if self.adopts(unit) { &NOTHING } else { before })
            .ok()?;
        let is_as_stated = |part: &Part| {
            part.digest_after == after.digest()
                && part
                    .digest_before
                    .is_none_or(|stated| stated == before.digest())
        };
        part.is_none_or(is_as_stated).then_some(after)
    }

    /// The files from which it makes these, if it does. An adoption starts from none.
    pub fn text_before(&self, unit: &Unit, after: &Content) -> Option<Content> {
        let before = match self.adopts(unit) {
            true => Content::default(),
            false => Diff::within(&self.proposal.diff.by_path(), unit)
                .unapply(after)
                .ok()?,
        };
        (self.result(unit, &before)? == *after).then_some(before)
    }

    /// The digest that it states for a unit's new files.
    pub fn digest_after(&self, unit: &Unit) -> Option<Digest> {
        Some(self.part(unit)?.digest_after)
    }
}

static NOTHING: Content = Content {
    files: std::collections::BTreeMap::new(),
};

/// The name of text that no proposal approved, such as that of the old root.
pub fn name_of(unit: &Unit, content: &Content) -> Digest {
    Digest::of(format!("unit {unit}\n{}\n", content.digest()))
}

/// The repository's id, which `init` of format 2 wrote into a comment of the settings.
pub fn repository_in(policy: &Content) -> Option<String> {
    let settings = policy.files.get(Policy::SETTINGS)?.text()?;
    settings.lines().find_map(|line| {
        let line = line.trim_start_matches('\u{FEFF}').trim();
        let id = line.strip_prefix("# repository:")?.trim();
        let is_id = id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_id.then(|| id.to_ascii_lowercase())
    })
}

impl State {
    pub fn path(name: &ProposalName) -> RepoPathBuf {
        name.beside(".state.json")
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let state: Self = serde_json::from_str(text::decode(bytes)?)
            .map_err(|error| Error::malformed(format!("its record cannot be read: {error}")))?;
        if state.signatures.len().max(state.waivers.len()) > limits::SIGNATURES {
            let message = format!("its record holds over {} signatures", limits::SIGNATURES);
            return Err(Error::malformed(message));
        }
        Ok(state)
    }

    /// Its approvals of a proposal.
    pub fn approvals(&self, proposal: &Proposal) -> Vec<Signed> {
        let start = start_of("approval", proposal);
        let signed = |block: &String| {
            in_ssh_form(block, &start).unwrap_or_else(|| in_gpg_form(block, &proposal.bytes))
        };
        self.signatures.iter().map(signed).collect()
    }
}

impl Waiver {
    pub fn signed(&self, proposal: &Proposal) -> Signed {
        let start = format!("{}reason: {}\n", start_of("waiver", proposal), self.reason);
        in_ssh_form(&self.signature, &start)
            .unwrap_or_else(|| in_gpg_form(&self.signature, start.as_bytes()))
    }
}

fn start_of(kind: &str, proposal: &Proposal) -> String {
    let (name, digest) = (proposal.name.stem(), Digest::of(&proposal.bytes));
    format!("skill-patch {kind} 1\nproposal: {name}.md\nsha256: {digest}\n")
}

fn in_gpg_form(block: &str, message: &[u8]) -> Signed {
    Signed {
        message: message.to_vec(),
        signature: block.into(),
        time: None,
    }
}

/// The block holds the message, which is `start` and a time, and below it the signature.
fn in_ssh_form(block: &str, start: &str) -> Option<Signed> {
    let (message, signature) = block.split_at(block.rfind("-----BEGIN SSH SIGNATURE-----")?);
    let time = message.strip_prefix(start)?.strip_prefix("time: ")?;
    Some(Signed {
        message: message.into(),
        signature: signature.into(),
        time: Some(time.strip_suffix('\n')?.parse().ok()?),
    })
}

/// Format 1 has one unit, and states it among the other keys.
#[derive(Deserialize)]
struct OnlyPart {
    proposal_target: Unit,
    digest_before: Option<Digest>,
    digest_after: Digest,
}

impl Terms {
    /// The Python tool's proposals state none.
    pub fn of(proposal: &Proposal) -> Result<Self> {
        let (yaml, _) = frontmatter::split(&proposal.prose).unwrap_or_default();
        match proposal.header.format_version {
            Some(2) => frontmatter::parse(yaml),
            Some(1) => {
                // One that was written by hand need not state its digests.
                let Ok(only) = frontmatter::parse::<OnlyPart>(yaml) else {
                    return Ok(Self::default());
                };
                let part = Part {
                    target: only.proposal_target,
                    digest_before: only.digest_before,
                    digest_after: only.digest_after,
                    follows: None,
                    adopts: None,
                };
                Ok(Self {
                    units: vec![part],
                    ..Self::default()
                })
            }
            _ => Ok(Self::default()),
        }
    }
}

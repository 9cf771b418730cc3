//! What a source has now: its newest commit, fetched into a temporary folder and judged there.
//!
//! Anyone may have made that commit. It is never checked out, and nothing in it is run.

use std::collections::BTreeSet;

use base::error::{Error, Result};
use base::limits::{self, describe};
use base::text::count;
use checkout::Project;
use format::{Content, Followed, Policy, Record, StatementId, Time, Unit, lfs};
use gate::{Case, Entries, Records, Snapshot, Units, Violation};
use git::{Fetched, Tree};
use ledger::{Flaw, Trust};
use system::terminal;

use crate::address::Address;

/// A source's ledger, and its files.
pub struct Offer<'a> {
    pub files: Tree<'a>,
    pub records: Records,
    /// What its own signers have approved. Its sources play no part.
    pub trust: Trust,
    pub policy: (StatementId, Policy),
    units: Units,
    now: Time,
}

pub fn fetch(project: &Project, address: &Address) -> Result<Fetched> {
    address.require_ordinary()?;
    terminal::tell(format!("fetching {}", address.url));
    let fetched = project
        .repo
        .fetch_source(&address.url, address.branch.as_deref())?;
    require_modest(&fetched.files()?)?;
    Ok(fetched)
}

/// A few small objects can unpack to any size, so the sizes are added up before any is read.
fn require_modest(files: &Tree) -> Result<()> {
    let over = |what: String| {
        Err(Error::refused(format!("it has over {what}"))
            .help("ask its publisher to keep the skills in a smaller repository"))
    };
    let Some(entries) = files.at_most(limits::SOURCE_FILES)? else {
        return over(count(limits::SOURCE_FILES, "file"));
    };
    let mut records = entries.clone();
    records.retain(|path, _| Record::belongs_at(path));
    if records.len() > limits::SOURCE_RECORDS {
        return over(count(limits::SOURCE_RECORDS, "record"));
    }
    if is_larger(files, &records, limits::SOURCE_LEDGER_BYTES)? {
        return over(format!(
            "{} of records",
            describe(limits::SOURCE_LEDGER_BYTES)
        ));
    }
    if is_larger(files, &entries, limits::SOURCE_BYTES)? {
        return over(format!("{} of files", describe(limits::SOURCE_BYTES)));
    }
    Ok(())
}

fn is_larger(files: &Tree, entries: &Entries, limit: usize) -> Result<bool> {
    let mut bytes = 0_u64;
    for (path, entry) in entries {
        bytes = bytes.saturating_add(files.size(path, entry)?);
    }
    Ok(bytes > limit as u64)
}

impl<'a> Offer<'a> {
    /// With no `pin`, the source must have one root.
    pub fn of(project: &Project, fetched: &'a Fetched, pin: Option<StatementId>) -> Result<Self> {
        let (files, now) = (fetched.files()?, project.now);
        let verdict = gate::judge(&Case {
            chosen: pin,
            ..Case::new(&files, &project.verifier, now)
        })?;
        let Some(judged) = &verdict.trust else {
            return Err(no_root(&verdict.violations));
        };
        let trust = Trust::new(judged.ledger().clone(), judged.root());
        let (&[id], Some(policy)) = (&Vec::from_iter(trust.current())[..], verdict.policy()) else {
            return Err(Error::refused("its policy is in dispute").help(ASK_THE_PUBLISHER));
        };
        Ok(Self {
            policy: (*id, policy.clone()),
            files,
            records: verdict.records,
            units: verdict.units,
            trust,
            now,
        })
    }

    /// Its units that a follower's copy of one folder is made of, or once was.
    pub fn pieces(&self, followed: Followed) -> BTreeSet<&Unit> {
        let all = self.units.keys().chain(self.trust.heads().keys());
        all.filter(|piece| followed.has_piece(piece)).collect()
    }

    /// Its units that have files.
    pub fn units(&self) -> impl Iterator<Item = (&Unit, &gate::Found)> {
        let all = self.units.iter();
        all.filter(|(_, found)| !found.entries.is_empty())
    }

    /// A unit's head and its files, if those are as its signers approved them. `None` for a unit
    /// that has neither.
    pub fn approved(&self, piece: &Unit) -> Result<Option<(StatementId, Content)>> {
        let found = self.units.get(piece).cloned().unwrap_or_default();
        let (trust, files) = (&self.trust, &self.files);
        if let Some(flaw) = gate::judge_unit(trust, &self.records, piece, &found, files, self.now)?
        {
            let why = match flaw {
                Flaw::Banned(_) => "is revoked there",
                Flaw::Waiting(..) => "is still in shadow there",
                _ => "is not as its own signers approved it",
            };
            return Err(Error::refused(format!("its {piece} {why}")).help(ASK_THE_PUBLISHER));
        }
        let Some(head) = trust.heads().get(piece).and_then(|heads| heads.first()) else {
            return Ok(None);
        };
        if is_larger(files, &found.entries, limits::FOLLOWED_BYTES)? {
            let limit = describe(limits::FOLLOWED_BYTES);
            return Err(Error::refused(format!("its {piece} is over {limit}")).help(COPY_IT));
        }
        let text = files.content(&found.entries)?;
        require_only_text(piece, &text, trust.digest(*head, piece))?;
        Ok(Some((*head, text)))
    }
}

const ASK_THE_PUBLISHER: &str = "tell its publisher, who sees why with: skill-patch verify";
const COPY_IT: &str = "copy the files that you want, and sign them as your own: skill-patch sign";

/// A link or a submodule would mean other files here than it does there.
fn require_only_text(piece: &Unit, text: &Content, signed: format::Digest) -> Result<()> {
    if text.digest_as(piece) != signed {
        let message = format!("its {piece} is installed text, which its repository does not hold");
        return Err(Error::refused(message).help(COPY_IT));
    }
    let mut folded = BTreeSet::new();
    for (path, file) in &text.files {
        let what = match file.bytes.as_deref().unwrap_or_default() {
            _ if !path.is_plain() => "is not a plain path",
            _ if !file.mode.is_regular() => "is a link or a submodule",
            _ if !folded.insert(path.folded()) => "differs from another file only in its spelling",
            bytes if lfs::is_pointer(bytes) => "is kept in Git LFS",
            _ => continue,
        };
        return Err(Error::refused(format!("its {path} {what}")).help(COPY_IT));
    }
    Ok(())
}

fn no_root(violations: &[Violation]) -> Error {
    for violation in violations {
        match violation {
            Violation::SeveralRoots(roots) => {
                let error = Error::refused("it has several roots of trust");
                let roots = roots.iter().map(ToString::to_string);
                let help = "ask its publisher which one is theirs, and add: --root ID";
                return roots.fold(error, Error::note).help(help);
            }
            Violation::PinMissing { pin, .. } => {
                let help = "ask its publisher what has happened";
                return Error::refused(format!("it lacks the policy {pin}")).help(help);
            }
            Violation::NotMigrated => {
                let help = "its publisher runs: skill-patch migrate";
                return Error::refused("its ledger is of an older format").help(help);
            }
            _ => {}
        }
    }
    Error::refused("it has no ledger, so nobody has signed its skills")
        .help("its publisher runs: skill-patch init")
        .help(format!("or {COPY_IT}"))
}

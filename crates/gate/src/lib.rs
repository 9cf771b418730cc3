//! The verdict on some files: is every guarded one text that the Owner signed?
//!
//! [`judge`] answers from the files, the signed statements among them, and the time. It reads no
//! commit. The doors differ only in what else they put in the [`Case`]. That helps to choose the
//! root and adds refusals. It excuses one thing: banned files that a range leaves as they were.
//!
//! | Step | In |
//! |---|---|
//! | Read the records | `records.rs` |
//! | Check their signatures, which gives a ledger | `signatures.rs` |
//! | Choose the root, under which the `ledger` crate says what counts | `root.rs` |
//! | After format 1 or 2, hold that root to the signers of then | `migration.rs`, `older_policies.rs` |
//! | Compare with what counted before (rule 6) | `earlier.rs`, `forward.rs` |
//! | Read what each source has brought, by the same rules, and hear its bans | `sources.rs` |
//! | Find the guarded files, and group them into units | `layout.rs`, `widening.rs`, `units.rs` |
//! | Work out the text of each unit that follows a source (rule 7) | `following.rs`, `pieces.rs` |
//! | Compare each unit with its head (rules 4 and 5) | `comparing.rs`, `signed_file.rs` |
//!
//! Nothing here touches a disk, a process or the clock. What cannot be read is an error, and never
//! a verdict.

mod case;
mod comparing;
mod earlier;
mod following;
mod forward;
mod layout;
mod links;
pub mod migration;
mod older_policies;
mod overlay;
mod pieces;
mod policies;
mod reach;
mod records;
mod root;
mod signatures;
mod signed_file;
mod snapshot;
mod sources;
mod units;
mod violation;
mod widening;

use base::error::Result;
pub use case::Case;
pub use comparing::judge_unit;
pub use following::Link;
use format::{Policy, Settings};
pub use layout::{Class, Layout, skills_root};
use ledger::Trust;
pub use links::Links;
use links::{Pointer, Pointers};
pub use overlay::Overlay;
pub use pieces::Replica;
pub use policies::{present_policy, roots_in};
pub use reach::Reach;
pub use records::Records;
pub use signatures::{KeyMaterial, Question, Sound, Verifier, keys_of, ledger_of};
pub use snapshot::{Entries, Entry, ObjectId, Snapshot, Wanted, at_or_below, read_record};
pub use sources::{MERGE_WITHIN, Sources, source_trust};
pub use units::{Found, Units, units_in};
pub use violation::Violation;

/// What [`judge`] found. The files pass if there is no violation.
#[derive(Clone)]
pub struct Verdict {
    pub violations: Vec<Violation>,
    /// What counts. `None` if no root does, and then there is a violation that says why.
    pub trust: Option<Trust>,
    pub records: Records,
    /// What counts of each source that the policy names.
    pub sources: Sources,
    /// What is guarded. With no policy that counts, the defaults say.
    pub layout: Layout,
    /// Each unit that has files or a head, and the policy.
    pub units: Units,
}

/// Judges the files of a case.
pub fn judge(case: &Case) -> Result<Verdict> {
    let records = Records::read(case.files)?;
    let mut violations = Vec::from_iter(records.unreadable());
    let ledger = ledger_of(records.all(), case.verifier);
    let earlier = earlier::Earlier::of(case, &records)?;

    let mut sources = Sources::new();
    let mut trust = match root::choose(case, ledger, &earlier)? {
        Ok(rooted) => {
            violations.extend(forward::violations(case, &rooted, &earlier));
            let mut trust = rooted.trust;
            violations.extend(records.altered_proposals(&trust, case.files)?);
            if trust.current().len() > 1 {
                violations.push(Violation::RivalPolicies(trust.current().clone()));
            }
            let default_branch = earlier.default_branch_under(trust.root());
            // Whoever sees a repository for the first time can only take its dates as they are.
            if let Some(base) = &earlier.base_records
                && (rooted.base.is_some() || default_branch.is_some())
            {
                violations.extend(sources::backdated(case, &records, base));
            }
            sources = sources::read(case, &mut trust, &records, &earlier, &mut violations);
            if let Some((default_branch, records)) = default_branch.zip(case.default_branch) {
                trust.hear(&default_branch);
                sources::hear_those_of(&default_branch, records, case.verifier, &mut trust);
            }
            Some(trust)
        }
        Err(violation) => {
            violations.push(violation);
            None
        }
    };

    let policy = trust.as_ref().and_then(present_policy);
    let settings = policy.map_or(Settings::default(), |policy| policy.settings.clone());
    let mut layout = Layout::of(&settings, case.files)?;
    if let Some(trust) = &trust {
        layout.keep_skills(trust, case.files)?;
    }
    let units = units_in(case.files, &layout, trust.as_ref())?;
    if let Some(trust) = &mut trust {
        following::follow(case, trust, &sources, &records, &units)?;
        violations.extend(comparing::violations(
            case, trust, &records, &sources, &layout, &units,
        )?);
    }
    Ok(Verdict {
        violations,
        trust,
        records,
        sources,
        layout,
        units,
    })
}

impl Verdict {
    pub fn passes(&self) -> bool {
        self.violations.is_empty()
    }

    pub fn policy(&self) -> Option<&Policy> {
        present_policy(self.trust.as_ref()?)
    }

    /// The units that the policy has follow a source.
    pub fn links(&self) -> Vec<Link<'_>> {
        let own = self.trust.iter();
        own.flat_map(|own| Link::all(own, &self.sources)).collect()
    }
}

//! Putting the root of a migration together.

use base::error::{Error, Result};
use base::text::count;
use format::{Digest, Migration, SHADOW_SUFFIX};

use super::present::Present;
use super::revoked::Revoked;
use super::standing::Standing;
use super::{carrying, shadows};
use crate::draft::{Draft, Root, Source};

/// The root that continues the repository, with the files of the work tree.
pub fn draft(standing: &Standing) -> Result<Draft> {
    let present = Present::under(standing)?;
    standing.require_continued_by(&present.policy)?;
    let (carried, doubts) = carrying::carried(standing, &present)?;
    let revoked = Revoked::of(standing, &present)?;
    for (unit, text) in &present.texts {
        if let Some(by) = revoked.texts.get(&text.digest_as(unit)) {
            let message = format!("{unit} holds the text that {by} revoked");
            let help = "change it or delete it, and then: skill-patch migrate";
            return Err(Error::refused(message).help(help));
        }
    }
    let (waiting, drafts_again) = shadows::waiting(standing, &present, &revoked);

    let mut notes = [doubts, revoked.notes, drafts_again].concat();
    if !present.shadow_files.is_empty() {
        let files = count(present.shadow_files.len(), "file");
        notes.push(format!(
            "Shadows are now made on demand, so this deletes {files} named *{SHADOW_SUFFIX}."
        ));
    }
    let revocations = standing.revocations().map(|filed| &filed.proposal.bytes);
    let migrates = Some(Migration {
        commit: standing.commit.to_string(),
        carried,
        revocations: revocations.map(Digest::of).collect(),
    });
    let shadow_files = present.shadow_files.into_iter();
    let root = Root {
        policy: present.policy,
        texts: present.texts,
        rationale: rationale(standing, &notes),
        bans: revoked.texts.into_keys().collect(),
        files: shadow_files.map(|path| (path, None)).collect(),
    };
    Ok(Draft {
        source: Source::Root { migrates, waiting },
        ..Draft::root(root)
    })
}

fn rationale(standing: &Standing, notes: &[String]) -> String {
    let old_root = standing.start_commit.short();
    let notes = String::from_iter(notes.iter().map(|note| format!("\n- {note}")));
    format!(
        "Continues the repository whose root of trust was commit {old_root}, in format 3.\n{notes}"
    )
}

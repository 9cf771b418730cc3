//! What a second signer checks of a migration that the first has made.

use base::error::{Error, Result};
use checkout::Project;
use format::{Migration, Statement};

use super::carrying;
use super::present::Present;
use super::revoked::Revoked;
use super::standing::Standing;

/// The migration, with the units that this signer would carry over too. Where their history does
/// not tell, as in a shallow clone or after a pinned root, there is none, and they read everything.
pub fn confirmed(project: &Project, stated: &Statement) -> Result<Option<Migration>> {
    let (Some(migration), Some(head)) = (&stated.migrates, project.head) else {
        return Ok(None);
    };
    let Ok(own) = Standing::at(project, head, None) else {
        return Ok(None);
    };
    let present = Present::under(&own)?;
    if !own.is_continued_by(&present.policy) {
        return Ok(None);
    }
    // The first signer chose the commit, and it could be one from before a revocation.
    let revoked = Revoked::of(&own, &present)?;
    if revoked.texts.keys().any(|text| !stated.bans.contains(text)) {
        let error = Error::refused("this migration leaves out a text that was revoked");
        return Err(error.help("delete its files, and make it anew: skill-patch migrate"));
    }
    let Some(named) = standing_at_named(&own, migration, &present) else {
        return Ok(None);
    };
    Ok(Some(Migration {
        carried: carrying::carried(&named, &present)?.0,
        ..migration.clone()
    }))
}

/// `None` for a commit of a history that the first signer made up.
fn standing_at_named<'a>(
    own: &Standing<'a>,
    migration: &Migration,
    present: &Present,
) -> Option<Standing<'a>> {
    let commit = migration.commit.parse().ok()?;
    let named = Standing::at(own.project, commit, None).ok()?;
    let is_ours = own.project.repo.is_ancestor(commit, own.commit)
        && named.start_commit == own.start_commit
        && named.is_continued_by(&present.policy);
    is_ours.then_some(named)
}

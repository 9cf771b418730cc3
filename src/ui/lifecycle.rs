//! What the commands that make a proposal live have in common: the lock, the phrase, and the report.

use base::error::{Error, Mistake, Result};
use base::text::{count, quote};
use checkout::Project;
use format::{ProposalId, ProposalName, RepoPathBuf, Status};
use owner::proposals::{Dossier, Due, Promotion, Store};
use owner::staging::Committed;
use system::terminal::{self, tell};

use super::evidence::objections;

/// With more files than this, a promotion's report only counts them.
const MOST_LISTED: usize = 20;

/// The project as it is once no other command of ours is changing it, and the lock that keeps it so.
pub fn locked() -> Result<(Project, std::fs::File)> {
    let project = Project::here()?;
    let lock = project.lock()?;
    Ok((project.reopen()?, lock))
}

/// The phrase that was given, or else the one that is typed at the prompt.
pub fn phrase_for(id: ProposalId, given: Option<&str>) -> String {
    match given {
        Some(phrase) => phrase.to_owned(),
        // The end of input is no phrase.
        None => terminal::ask(format!("To go on, type \"{}\":", id.phrase())).unwrap_or_default(),
    }
}

pub fn require_phrase(id: ProposalId, typed: &str) -> Result<()> {
    let phrase = id.phrase();
    if typed == phrase {
        return Ok(());
    }
    let message = format!("the phrase must be exactly \"{phrase}\"");
    let help = format!("read its review, then pass: --confirm \"{phrase}\"");
    Err(Error::new(Mistake::Phrase, message).help(help))
}

/// Takes the lock, and promotes a proposal as it is then. Its name ends in its statement's id, so
/// it is still the one that was shown.
pub fn promote_named(name: &ProposalName, commit: bool) -> Result<()> {
    let (project, _lock) = locked()?;
    let store = Store::open(&project)?;
    promote(&store, &Dossier::read(&store, name)?, commit)
}

pub fn promote(store: &Store, dossier: &Dossier, commit: bool) -> Result<()> {
    let project = store.project;
    if dossier.stored.status == Status::Promoted && commit {
        // An earlier run may have left its commit undone.
        let promotion = Promotion::of(store, &dossier.stored)?;
        if !promotion.is_committed() {
            return conclude(project, &dossier.handle, &promotion, commit);
        }
    }
    let due = Due::of(project, dossier)?;
    for result in dossier.results(project) {
        tell(format!("{}: {result}", result.source));
        for objection in objections(&result) {
            tell(format!("objection: {objection}"));
        }
    }
    due.promote()?;
    if let Some(used) = dossier.shadow_use(project) {
        tell(format!("{}: {used}", dossier.id()));
    }
    let project = project.reopen()?;
    let promotion = Promotion::of(&Store::open(&project)?, &dossier.stored)?;
    conclude(&project, &dossier.handle, &promotion, commit)
}

/// Prints the commit message, and commits if asked.
fn conclude(project: &Project, id: &str, promotion: &Promotion, commit: bool) -> Result<()> {
    terminal::raw(promotion.message.as_bytes());
    tell("");
    let help = format!("the change is live; mend that, then: skill-patch promote {id} --commit");
    let committed = match commit {
        true => promotion
            .commit(project)
            .map_err(|error| error.help(help))?,
        false => Committed::No,
    };
    match committed {
        Committed::Yes => tell(format!("{id} is promoted and committed")),
        Committed::Staged => tell(format!(
            "{id} is promoted and staged; to finish the merge: git commit"
        )),
        Committed::No => tell_what_to_commit(id, "promoted", promotion.files.keys()),
    }
    Ok(())
}

/// For a proposal that is live and not committed, after its commit message.
pub fn tell_what_to_commit<'a>(
    id: &str,
    state: &str,
    paths: impl ExactSizeIterator<Item = &'a RepoPathBuf>,
) {
    let listed = match paths.len() {
        ..=MOST_LISTED => Vec::from_iter(paths.map(|path| quote(path))).join(" "),
        many => format!("its {}", count(many, "file")),
    };
    tell(format!(
        "{id} is {state}. Commit these with the message above: {listed}"
    ));
    tell(format!(
        "or let this do it: skill-patch promote {id} --commit"
    ));
}

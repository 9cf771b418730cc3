//! The step that documents a sprint. The sprint has passed, so nothing that goes wrong here fails
//! it, and nothing but documents is committed.

use base::error::Result;
use base::text::excerpt;
use format::{RepoPath, RepoPathBuf};
use git::CommitId;
use system::terminal;

use super::briefs;
use super::driver::{Driver, Step};
use crate::agents::{DOCUMENT_ENDINGS, Failure, Role};
use crate::json::texts;
use crate::machine::Event;
use crate::plan::Contract;
use crate::run::history::{Entry, Words};
use crate::words::some_of;
use crate::worktree::Workspace;

const WHY: &str = "changes by the documenter";

/// The documents that were committed, or why git did not take them.
type Committing = std::result::Result<Vec<RepoPathBuf>, Failure>;

pub fn document(driver: &mut Driver, contract: &Contract) -> Result<Step> {
    let before = driver.supervisor.hold()?;
    let brief = briefs::documenter(driver, contract)?;
    let supervisor = &mut driver.supervisor;
    let asked = supervisor.ask(Role::Documenter, brief);
    // Even after an outage, what it changed must not stay on the branch.
    let mut committed = Ok(Vec::new());
    if supervisor.workspace.branch()? == driver.run.branch {
        let wanted = matches!(asked, Ok(Ok(_))) && supervisor.config.documenter.commits_docs();
        committed = keep_only_documents(&supervisor.workspace, contract, before, wanted)?;
    }
    supervisor.release()?;
    let entry = match (asked?, committed) {
        (Ok(reply), Ok(documents)) => {
            if !documents.is_empty() {
                terminal::say(format!("  Docs: {}", some_of(&documents)));
            }
            for concern in texts(&reply["concerns"]).iter().take(10) {
                terminal::say(format!("  Concern: {}", excerpt(concern, 300)));
            }
            let files = documents.len();
            Entry::Documented { files }
        }
        (Err(why), _) | (_, Err(why)) => {
            terminal::say(format!(
                "  The documenter failed, and the sprint stands: {why}"
            ));
            let reason = Words::of(&why.to_string());
            Entry::NotDocumented { reason }
        }
    };
    Ok(Step::new(Event::Closed, [entry]))
}

/// Leaves the branch at `before`, with one commit of documents on top if they are wanted.
fn keep_only_documents(
    workspace: &Workspace,
    contract: &Contract,
    before: CommitId,
    are_wanted: bool,
) -> Result<Committing> {
    let written = workspace.snapshot(WHY)?;
    let changed = workspace.changed(before, written)?.into_iter();
    let (documents, others): (Vec<_>, Vec<_>) =
        changed.partition(|path| are_wanted && is_document(workspace, path));
    if !others.is_empty() {
        workspace.keep(before, written, &some_of(&others), WHY)?;
    }
    workspace.go_back(before)?;
    let number = contract.number().unwrap_or(1);
    let message = format!("--message=bober(sprint-{number}): document the sprint");
    let committed = workspace
        .restore(written, &documents)
        .and_then(|()| workspace.git_on(&["commit", "--quiet", &message], &documents));
    workspace.set_aside(workspace.head()?, WHY)?;
    Ok(match committed {
        Ok(()) => Ok(documents),
        Err(error) => Err(Failure::NotCommitted(error.notes.join(" "))),
    })
}

/// A file in `.claude` instructs agents, and deleting a file documents nothing.
fn is_document(workspace: &Workspace, path: &RepoPath) -> bool {
    let lower = path.to_lowercase();
    DOCUMENT_ENDINGS.iter().any(|end| lower.ends_with(end))
        && !lower.split('/').any(|name| name == ".claude")
        && workspace.root.join(path).exists()
}

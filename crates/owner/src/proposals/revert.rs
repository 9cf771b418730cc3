//! `--revert`: the opposite of a promoted proposal. What has changed since then is kept.

use base::error::{Error, Result};
use base::text::quote;
use checkout::{Project, selector, sign_command};
use format::diff::Diff;
use format::{BeforeAndAfter, Content, Mode, Policy, ProposalId, Status, Unit};
use gate::{Layout, Overlay};

use super::{Request, Store, Stored, UnitEdit};

/// Makes a request the opposite of the proposal called `id`.
pub fn fill(project: &Project, id: &str, request: &mut Request) -> Result<()> {
    let store = Store::open(project)?;
    let stored = store.read(&store.find(id)?)?;
    let id = store.handle(&stored.proposal.name);
    if stored.status != Status::Promoted {
        let help = format!("to drop one that is not live: skill-patch retire {id}");
        return Err(Error::input(format!("{id} is not promoted")).help(help));
    }
    if stored.proposal.id() == ProposalId::ROOT {
        let help = "to take a skill out: skill-patch propose --skill NAME --delete";
        return Err(
            Error::input(format!("{id} is the root, and nothing came before it")).help(help),
        );
    }
    if !stored.units.contains(&request.unit) {
        let message = format!("{id} did not change {}", request.unit);
        return Err(Error::input(message).help(format!("skill-patch propose --revert {id}")));
    }
    let mut edits = Vec::new();
    for unit in &stored.units {
        let before = store.base(unit)?;
        let after = undone(&store, &stored, unit, &before)?;
        edits.push(UnitEdit {
            unit: unit.clone(),
            before,
            after,
        });
    }
    for edit in still_guarded(project, edits)? {
        if edit.unit == request.unit {
            request.after = edit.after;
        } else {
            request.others.push(edit);
        }
    }
    request.is_revert = true;
    request.rationale = format!("Reverts {id}.");
    Ok(())
}

/// A file that the proposal only brought under guard, by a link or a pattern, was there before it.
/// That one stops being guarded, and is not deleted.
fn still_guarded(project: &Project, mut edits: Vec<UnitEdit>) -> Result<Vec<UnitEdit>> {
    let mut files = Overlay::new(project.live()?, Default::default());
    let mut settings = project.policy()?.settings;
    for edit in &edits {
        files.change(&edit.before, &edit.after);
        if edit.unit == Unit::Policy {
            settings = Policy::parse(&edit.after)?.settings;
        }
    }
    let layout = Layout::of(&settings, &files)?;
    edits.retain(|edit| {
        edit.unit == Unit::Policy || layout.needs_approval(edit.unit.path(), Mode::Link)
    });
    Ok(edits)
}

fn undone(store: &Store, stored: &Stored, unit: &Unit, now: &Content) -> Result<Content> {
    let by_hand = format!(
        "propose an edited copy: skill-patch propose {} --from COPY",
        selector(unit)
    );
    let overlapped = |error: Error| Error {
        help: vec![by_hand.clone()],
        ..error.note("later changes overlap it")
    };
    let diff = Diff::within(&stored.proposal.diff.by_path(), unit);
    let is_text = !diff.files.is_empty() && diff.files.iter().all(|patch| patch.hashes.is_none());
    let mends_dispute = stored
        .record
        .iter()
        .any(|record| store.live_before(record, unit).len() > 1);
    if mends_dispute {
        let id = stored.proposal.id();
        return Err(
            Error::input(format!("no one version of {unit} came before {id} here")).help(by_hand),
        );
    }
    // A diff names a binary file by its hash alone, and may be against nothing where no head was good.
    let change = match store.contents(stored) {
        Ok(all) => BeforeAndAfter {
            before: all.before.within(unit),
            after: all.after.within(unit),
        },
        Err(_) if is_text => return diff.undo_where_it_fits(now).map_err(overlapped),
        Err(error) => return Err(error.help(by_hand)),
    };
    require_no_submodule(store.project, unit, &change)?;
    undo_file_by_file(&change, now).map_err(overlapped)
}

/// A file that nobody has touched since goes back whole, so it need not be text.
fn undo_file_by_file(change: &BeforeAndAfter, now: &Content) -> Result<Content> {
    let mut undone = now.clone();
    for (path, old, new) in change.before.changes(&change.after) {
        if now.files.get(path) != new {
            let alone = |content: &Content| content.only(|it, _| it == path);
            let diff = Diff::between(&alone(&change.before), &alone(&change.after))?;
            undone = diff.undo_where_it_fits(&undone)?;
        } else if let Some(old) = old {
            undone.files.insert(path.to_owned(), old.clone());
        } else {
            undone.files.remove(path);
        }
    }
    Ok(undone)
}

/// Only git can move a submodule, so the Owner must sign that as it stands.
pub fn require_no_submodule(project: &Project, unit: &Unit, change: &BeforeAndAfter) -> Result<()> {
    for (path, old, new) in change.before.changes(&change.after) {
        if ![old, new]
            .into_iter()
            .flatten()
            .any(|it| it.mode == Mode::Submodule)
        {
            continue;
        }
        let here = quote(&project.spelled_from_here(path));
        let commit = old
            .filter(|it| it.mode == Mode::Submodule)
            .and_then(|it| it.text());
        let git = match commit {
            Some(commit) => format!("git -C {here} checkout --quiet {commit}"),
            None => format!("git rm --quiet -- {here}"),
        };
        let help = format!("the Owner moves it back: {git} && {}", sign_command(unit));
        return Err(Error::input(format!(
            "{path} is a submodule, which a proposal cannot move"
        ))
        .help(help));
    }
    Ok(())
}

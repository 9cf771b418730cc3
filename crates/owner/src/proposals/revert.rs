//! `--revert`: the opposite of a promoted proposal. What has changed since then is kept.

use base::error::{Error, Result};
use base::text::quote;
use checkout::{Project, selector, sign_command};
use format::diff::Diff;
use format::{BeforeAndAfter, Content, Mode, ProposalId, Status, Unit};
use gate::Overlay;

use super::drafting::Request;
use super::store::Store;
use super::stored::Stored;
use super::texts::layout_after;

/// The opposite of the proposal called `given`, in all of its units. It is named after `target`.
pub(super) fn request(store: &Store, given: &str, target: Option<Unit>) -> Result<Request> {
    let stored = store.read(&store.find(given)?)?;
    let id = store.handle(&stored.proposal.name);
    let Some(main) = target.or(stored.units.first().cloned()) else {
        let error = Error::input(format!("{given} changed no file"));
        return Err(error.help("see what there is: skill-patch list"));
    };
    require_revertible(&stored, &id, &main)?;
    let others = Vec::from_iter(stored.units.iter().filter(|unit| **unit != main).cloned());
    let blank = Request::for_units(store, main, others)?;
    let mut reverted = Content::default();
    for unit in &stored.units {
        let now = blank.before.within(unit);
        reverted
            .files
            .extend(undone(store, &stored, unit, &now)?.files);
    }
    // A file that the proposal only brought under guard, by a link or a pattern, was there before
    // it. That one stops being guarded, and is not deleted.
    let files = Overlay::changed(store.project.live()?, &blank.before, &reverted);
    let layout = layout_after(store.project, &reverted, &files)?;
    let mut after = Content::default();
    for unit in &stored.units {
        let is_guarded = *unit == Unit::Policy || layout.needs_approval(unit.path(), Mode::Link);
        let text = if is_guarded { &reverted } else { &blank.before };
        after.files.extend(text.within(unit).files);
    }
    Ok(Request {
        after,
        rationale: format!("Reverts {id}."),
        is_revert: true,
        ..blank
    })
}

fn require_revertible(stored: &Stored, id: &str, unit: &Unit) -> Result<()> {
    if stored.status != Status::Promoted {
        let help = format!("to drop one that is not live: skill-patch retire {id}");
        return Err(Error::input(format!("{id} is not promoted")).help(help));
    }
    if stored.proposal.id() == ProposalId::ROOT {
        let error = Error::input(format!("{id} is the root, and nothing came before it"));
        return Err(error.help("to take a skill out: skill-patch propose --skill NAME --delete"));
    }
    if !stored.units.contains(unit) {
        let error = Error::input(format!("{id} did not change {unit}"));
        return Err(error.help(format!("skill-patch propose --revert {id}")));
    }
    Ok(())
}

fn undone(store: &Store, stored: &Stored, unit: &Unit, now: &Content) -> Result<Content> {
    let target = selector(unit);
    let by_hand = format!("propose an edited copy: skill-patch propose {target} --from COPY");
    if let Some(record) = &stored.record
        && store.live_before(record, unit).len() > 1
    {
        let id = stored.proposal.id();
        let error = Error::input(format!("no one version of {unit} came before {id} here"));
        return Err(error.help(by_hand));
    }
    let diff = Diff::within(&stored.proposal.diff.by_path(), unit);
    let is_text = !diff.files.is_empty() && diff.files.iter().all(|patch| patch.hashes.is_none());
    // A diff names a binary file by its hash alone, and may be against nothing where no head was
    // good. So it is undone as it stands only where the texts cannot be found.
    let undone = match store.contents(stored) {
        Ok(all) => {
            let (before, after) = (all.before.within(unit), all.after.within(unit));
            let change = BeforeAndAfter { before, after };
            require_no_submodule(
                store.project,
                &change,
                &format!(" && {}", sign_command(unit)),
            )?;
            undo_file_by_file(&change, now)
        }
        Err(_) if is_text => diff.undo_where_it_fits(now),
        Err(error) => return Err(error.help(by_hand)),
    };
    undone.map_err(|error| Error {
        help: vec![by_hand],
        ..error.note("later changes overlap it")
    })
}

/// A file that nobody has touched since goes back whole, so it need not be text.
fn undo_file_by_file(change: &BeforeAndAfter, now: &Content) -> Result<Content> {
    let mut undone = now.clone();
    for (path, old, new) in change.before.changes(&change.after) {
        if now.files.get(path) != new {
            let [old, new] = [&change.before, &change.after]
                .map(|content| content.only(|other, _| other == path));
            undone = Diff::between(&old, &new)?.undo_where_it_fits(&undone)?;
        } else if let Some(old) = old {
            undone.files.insert(path.to_owned(), old.clone());
        } else {
            undone.files.remove(path);
        }
    }
    Ok(undone)
}

/// Only git can move a submodule. `then` is what the help says after that command.
pub fn require_no_submodule(project: &Project, change: &BeforeAndAfter, then: &str) -> Result<()> {
    for (path, old, new) in change.before.changes(&change.after) {
        let [old, new] = [old, new].map(|file| file.filter(|file| file.mode == Mode::Submodule));
        if old.is_none() && new.is_none() {
            continue;
        }
        let here = quote(&project.spelled_from_here(path));
        let git = match old.and_then(|file| file.text()) {
            Some(commit) => format!("git -C {here} checkout --quiet {commit}"),
            None => format!("git rm --quiet -- {here}"),
        };
        let message = format!("{path} is a submodule, which a proposal cannot move");
        let help = format!("the Owner moves it back: {git}{then}");
        return Err(Error::input(message).help(help));
    }
    Ok(())
}

//! The words for a submodule that is not the commit which was signed. The repository's own git
//! commands do not reach into it.

use base::text::quote;
use format::Mode;

use super::commands::sign_command;
use super::edits::Edit;
use crate::{Finding, Project, Rule};

/// `None` unless one of a unit's approved submodules is checked out, and differs.
pub(super) fn on_submodule(project: &Project, edit: &Edit) -> Option<Finding> {
    let changes = edit.approved.as_ref()?.changes(&edit.found);
    let (path, signed, found) = changes.iter().find_map(|(path, old, new)| {
        let signed = old.filter(|file| file.mode == Mode::Submodule)?.text()?;
        let is_checked_out = project.site.root.join(path).join(".git").exists();
        is_checked_out.then_some((*path, signed, new))
    })?;
    let unit = edit.unit;
    let message = format!("the submodule {path} has a change that the Owner did not sign");
    let git = format!(
        "git -C {}",
        quote(&project.site.root.join(path).to_string_lossy())
    );
    let first = if found.is_none() {
        "commit it there, and "
    } else {
        ""
    };
    let sign = sign_command(unit);
    // Reading the tree afresh makes git look at a file that it was told to take as unchanged.
    let mut back =
        format!("{git} read-tree HEAD && {git} stash push --all && {git} checkout -q {signed}");
    if project.site.root.join(path).join(".gitmodules").exists() {
        back += &format!(
            " && {git} submodule foreach -q --recursive 'git stash push --all' && {git} submodule update -q --recursive"
        );
    }
    back += &format!(" && {} add -- {}", project.git(), quote(path));
    let finding = Finding::error(Rule::Unsigned, unit, message)
        .about(changes.iter().map(|(path, ..)| (*path).to_owned()));
    let likely = match found {
        None => format!("see what is in no commit there: {git} status --short --ignored"),
        Some(_) => format!(
            "after a pull or a switch, bring it along: {} submodule update --recursive -- {}",
            project.git(),
            quote(path)
        ),
    };
    Some(
        finding
            .help(likely)
            .help(format!("to keep it, {first}the Owner runs: {sign}"))
            .help(format!("to drop it: {back}")),
    )
}

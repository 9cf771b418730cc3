//! Adding to a proposal's review what is known of its shadow.

use base::error::Result;
use checkout::Project;
use owner::proposals::{Dossier, Store};
use owner::results::{State, StoredResult};
use sheet::Sheet;

/// A proposal's review, with its evidence and its outlook.
pub fn sheet_of(store: &Store, dossier: &Dossier) -> Result<Sheet> {
    let mut sheet = Sheet::of_dossier(store, dossier)?;
    add_to(&mut sheet, store.project, dossier);
    if !dossier.stored.status.is_final() {
        sheet.fact("promotion", dossier.outlook(store.project));
    }
    Ok(sheet)
}

/// Adds the results and the use of the shadow to a review.
pub fn add_to(sheet: &mut Sheet, project: &Project, dossier: &Dossier) {
    for result in dossier.results(project) {
        let (source, text) = (result.source.name(), result.to_string());
        match result.state {
            State::Passing => sheet.fact(source, text),
            State::Failing | State::Stale => sheet.warning(source, text),
        };
        for objection in objections(&result) {
            sheet.warning("objection", objection);
        }
    }
    let Some(used) = dossier.shadow_use(project) else {
        return;
    };
    let advice = format!("to use it: skill-patch try {} -- claude", dossier.handle);
    match used.loads {
        0 => sheet.warning("use", format!("{used}; {advice}")),
        _ => sheet.fact("use", used.to_string()),
    };
}

/// What each reviewer who voted against a proposal said, even one who was outvoted.
pub fn objections(result: &StoredResult) -> impl Iterator<Item = String> {
    let all = result.objections.iter();
    all.map(|(lens, words)| format!("{lens}: {words}"))
}

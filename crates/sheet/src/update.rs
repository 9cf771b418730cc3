//! The review of an update from the sources.

use crate::changes::Changes;
use crate::lines::Sheet;

impl Sheet {
    /// Nobody here signs these changes, so a new power is shown as one, and not as an error.
    pub fn of_update(mut changes: Changes) -> Self {
        for hit in changes.hits_mut() {
            hit.accepted = hit.finding.rule.is_new_power();
        }
        let mut sheet = Self::titled(match changes.units.is_empty() {
            true => "An update with no new text to read".to_owned(),
            false => format!("An update of {}", changes.subject()),
        });
        sheet.add_units(&changes);
        sheet.add_details(&changes);
        sheet
    }
}

//! The Owner's day: one review and one signature for a change, whatever it is.

mod as_git_signs;
mod at_terminal;
mod awkward;
mod branches;
mod claims;
mod drafting;
mod failures;
mod inbox;
mod policies;
mod reviews;
mod revoking;
mod roots;
mod second_signers;
mod signing;
mod ssh;
mod vendors;
mod waiting;

use crate::support::World;

impl World {
    /// The signatures in all records but the root's.
    fn signatures(&self) -> usize {
        let records = self.ok("cat $(ls $P/*.dsse.json | grep -v SP-000)").out;
        records.matches("\"sig\"").count()
    }

    #[track_caller]
    fn is_committed(&self) {
        assert_eq!(self.ok("git status --porcelain").out, "");
    }
}

impl World {
    /// What the one record with a number says.
    fn statement(&self, number: &str) -> serde_json::Value {
        let payload = r#"sed -n 's/.*"payload": *"\([^"]*\)".*/\1/p'"#;
        let whole = self.ok(&format!("{payload} $(record {number}) | base64 -d"));
        whole.json()["predicate"].clone()
    }
}

//! The lens panel: one reviewer for each way of looking at a change, and a strict majority.

mod change;
mod lens;
mod patch_file;
mod votes;

pub use change::Change;
pub use lens::{Lens, schema};
pub use votes::{LensVerdict, Reconciled, Verdict, reconcile, reconcile_file};

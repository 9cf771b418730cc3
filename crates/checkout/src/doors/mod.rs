//! The doors through which text enters a history: a commit, a push, and `verify`. Each puts a case
//! together from git's objects, asks the gate, and returns what there is to tell.

mod answer;
mod caveats;
mod commit;
mod examiner;
mod lost_modes;
mod plain_folder;
mod push;
mod receiver;
mod report;
mod signed_diffs;
mod span;
mod trailers;
mod verify;

pub use answer::{Answer, Remark};
pub use commit::commit_msg;
pub use push::{pre_push, pre_receive};
pub use report::{Landed, Report};
pub use verify::{Request, Verification, verify};

//! What git adds to a case: the records that the history holds, the pin, and the default branch.
//! History is only searched here. The gate decides what any of it means.

mod caveats;
mod default_branch;
mod examiner;
pub mod older;
pub mod pin;
mod plain_folder;
mod receiver;
mod report;
mod search;
mod signed_diffs;

pub use default_branch::default_records;
pub use examiner::{Examiner, Span};
pub use pin::Pin;
pub use plain_folder::PlainFolder;
pub use receiver::{Answer, Receiver, Update};
pub use report::{Landed, Report};
pub use search::{History, Version};

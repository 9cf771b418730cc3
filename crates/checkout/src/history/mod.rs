//! What git adds to a case: the records that the history holds, the pin, and the default branch.
//! History is only searched here. The gate decides what any of it means.

mod default_branch;
mod layout;
pub mod older;
pub mod pin;
mod search;

pub use default_branch::default_records;
pub(crate) use layout::layout_of;
pub use pin::Pin;
pub use search::{History, Version};

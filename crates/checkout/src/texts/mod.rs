//! Finding the text that has a digest. A statement names its text and does not hold it.
//!
//! Nothing that is found here is believed for where it was: only its digest counts.

mod project;
mod search;

pub(crate) use search::{Texts, all_of_source, fullest, head_digest, lost_of_source};

//! Reading within a limit, and writing so that no file is ever half there.

mod batch;
mod errors;
mod reading;
mod writing;

pub use batch::Batch;
pub use errors::{failed, too_large};
pub use reading::{
    is_absence, is_behind_link, link_target, metadata_in, names_in, read, read_argument,
    read_if_there, read_text, without_waiting,
};
pub use writing::{HALF_WRITTEN, append_line, clear_beside, lock_file, replace, scratch, sync};

//! What a path is to us, and where a session works. Every ordinary call comes here, so nothing here
//! opens a repository while the cache of its protected paths is fresh.

mod folders;
mod target;
mod words;

pub use folders::{all_folders, all_sites, folders_after, own_folders, own_sites, records_in};
pub use target::{Governed, Locator, Target, tidy};
pub use words::paths_of;

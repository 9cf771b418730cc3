//! What a running client has taken in from one repository, and what it has been told.

mod memory;
mod watch;

pub use memory::{Fact, Memory};
pub use watch::Session;

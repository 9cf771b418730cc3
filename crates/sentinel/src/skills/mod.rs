//! The skills that a client could load and that are not approved, under the names that it knows them by.

pub mod definitions;
mod inspection;
pub mod listing;
mod unapproved;

pub use inspection::{Inspection, concerns, has_settings_here, inspect, of_each_unit};
pub use unapproved::{Unapproved, hiding, listed_part};

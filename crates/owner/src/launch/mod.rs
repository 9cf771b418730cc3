//! What must hold, or be set up, before `run`, `draft` or `try` starts an agent.

mod guarded;
mod opening;
mod trial;

pub use guarded::{Guarded, objections, own_skills_beside};
pub use opening::Opened;
pub use trial::{Kept, Trial, shadow_on_trial};

//! One agent in one role: how it is started, what it may do, and what it answered.

mod activity;
mod agent;
mod call;
mod claude;
mod funds;
mod mirror;
mod outage;
mod role;
mod vetting;

pub use activity::{Activity, duration};
pub use agent::{Agent, require_usable};
pub use call::{Brief, Call, Failure, Reply, call};
pub use funds::Funds;
pub use mirror::Mirror;
pub use role::{DOCUMENT_ENDINGS, Role};
pub use vetting::Bounds;

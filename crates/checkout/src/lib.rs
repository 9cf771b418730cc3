//! A checkout under a policy: its work tree, the gate's verdict on it, and the words for that.
//!
//! This crate gathers facts for the gate and explains its answers. It holds no rule of trust.
//! Start with [`Project`].
//!
//! Three caches save the hooks time, and each holds only what someone else said:
//!
//! | Cache | Holds | In |
//! |---|---|---|
//! | `survey`, with its excerpt `reach` | the gate's last verdict, and a stamp for all that it read | `survey.rs`, `protected.rs` |
//! | `signatures` | the verifier's answers | `signatures.rs` |
//! | `history` | where git holds each version of a record | `history/search.rs` |

mod advice;
pub mod audit;
mod bootstrap;
pub mod cache;
mod commit;
mod failure;
mod finding;
pub mod history;
pub mod home;
mod judging;
mod project;
mod protected;
mod publishing;
pub mod screen;
mod signatures;
mod skills;
mod survey;
mod texts;
mod work_tree;
mod written;

pub use advice::{
    Adviser, FORMATTING, differs_in_formatting, known_skill_folders, outside_links, quoted,
    selector, sign_command, uncovered_skills, ways_with_ignored,
};
pub use bootstrap::bootstrap_slug;
pub use commit::{Commit, trailers};
pub use failure::{fails_open, guarded};
pub use finding::{Finding, Rule, relax_on};
pub use git::Site;
pub use project::Project;
pub use protected::ProtectedPaths;
pub use screen::{ScanHit, screen, screen_added, screen_standing};
pub use signatures::RememberingVerifier;
pub use texts::Texts;
pub use work_tree::WorkTree;

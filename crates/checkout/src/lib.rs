//! A checkout under a policy: its work tree, the gate's verdict on it, and the words for that.
//!
//! This crate gathers facts for the gate and explains its answers. It holds no rule of trust.
//! Start with [`Project`] for a work tree, and with [`doors`] for a commit, a push or `verify`.
//!
//! Three caches save the hooks time, and each holds only what someone else said:
//!
//! | Cache | Holds | In |
//! |---|---|---|
//! | `survey`, with its excerpt `reach` | the gate's last verdict, and a stamp for all that it read | `survey.rs`, `protected.rs` |
//! | `signatures` | the verifier's answers | `signatures.rs` |
//! | `history`, with `layout` | what git's commits hold: each version of a record, and what is guarded in HEAD | `history/` |

mod advice;
pub mod audit;
mod bootstrap;
pub mod cache;
pub mod doors;
mod failure;
mod finding;
mod focus;
pub mod history;
pub mod home;
mod installed;
mod judging;
mod litter;
mod naming;
pub mod own_skills;
pub mod plugins;
mod project;
mod protected;
mod publishing;
pub mod scanning;
pub mod screen;
mod signatures;
mod stated;
mod survey;
mod texts;
mod work_tree;
mod written;

pub use advice::{could_be_skill, drop_help, known_skill_folders, selector, sign_command};
pub use bootstrap::bootstrap_slug;
pub use failure::{fails_open, guarded};
pub use finding::{Finding, Rule};
pub use git::Site;
pub use installed::{
    CHANGE_ELSEWHERE, Installed, Origin, SIGN_OWN, is_installed_text, name_in_plugin,
};
pub use project::Project;
pub use protected::ProtectedPaths;
pub use screen::ScanHit;
pub use signatures::RememberingVerifier;
pub use work_tree::WorkTree;

/// Who has banned a text, where none of the repository's own records does.
pub const BANNED_ELSEWHERE: &str = "the default branch or a source";

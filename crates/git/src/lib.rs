//! The one way to git. Objects are read through libgit2, and the git program does the rest, with
//! no hooks, replaced objects or grafts unless a caller asks. No type of libgit2's is public.
//!
//! A [`Site`] says where a repository is, a [`Repo`] is an open one, a [`Tree`] is the files of a
//! commit, and [`Git`] is one run of the program.

mod cached_tree;
mod commits;
mod errors;
mod fetch;
mod files;
mod folder;
mod ids;
mod ignored;
mod index;
mod merge;
mod objects;
mod partial;
mod program;
mod refs;
mod repo;
mod site;
mod stand_in;
mod tree;

pub use fetch::Fetched;
pub use files::Attribute;
pub use ids::{CommitId, TreeId};
pub use ignored::IgnoreRules;
pub use objects::SharedObjects;
pub use program::{Git, ask_git, run_git, run_git_on, run_git_on_many};
pub use refs::{Branch, is_valid_branch_name};
pub use repo::Repo;
pub use site::Site;
pub use tree::Tree;

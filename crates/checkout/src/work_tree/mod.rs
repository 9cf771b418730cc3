//! The work tree as a snapshot: each file as git would store it. Links are never followed.

mod conversion;
mod dependencies;
mod files;
mod listing;
mod outside;
mod partial;
mod snapshot;
mod stamps;
mod submodules;
mod walk;

pub(crate) use dependencies::MANIFESTS;
pub use files::WorkTree;
pub(crate) use stamps::{Stamps, Watched};

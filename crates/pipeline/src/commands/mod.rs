//! The commands of `skill-pipeline`. Each gives its exit code.

pub mod answer;
pub mod run;
pub mod status;
pub mod vet;

//! One `run` command: what it holds, how it calls agents and checks, and how it comes to a plan.

mod asking;
mod branch;
mod checking;
pub mod history;
mod journal;
pub mod planning;
mod prepare;
mod settings;
mod supervisor;

pub use branch::take_branch;
pub use prepare::prepare;
pub use supervisor::Supervisor;

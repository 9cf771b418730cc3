//! Running a plan's sprints. `drive` asks the machine for each action, and the files beside it
//! take them, tell the user, and keep the books.

mod briefs;
mod build;
mod checkpoints;
mod criteria;
mod document;
mod drive;
mod driver;
mod evaluate;
mod give_up;
mod lessons;
mod outcome;
mod progress;
mod report;
mod trial;

pub use drive::drive;
pub use driver::Driver;

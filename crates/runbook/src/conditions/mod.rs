//! What a bullet can ask of a command: its comparisons, its waits, and the values that they take. All of it is pure.

mod comparison;
pub mod errors;
pub mod expectation;
pub mod placeholder;
mod quantity;
pub mod wait;
#[cfg(test)]
mod wait_tests;
pub mod words;

//! The disk, the terminal, the clock and the environment. Nothing here knows a rule of trust.

pub mod commands;
pub mod disk;
mod paths;
pub mod platform;
pub mod process;
pub mod terminal;
pub mod view;
pub mod watchdog;

pub use paths::real_path;

/// The time, to the second, as signatures state it. No flag or variable moves it.
pub fn now() -> chrono::DateTime<chrono::Utc> {
    chrono::SubsecRound::trunc_subsecs(chrono::Utc::now(), 0)
}

/// An environment variable that is set to something.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?.trim().to_owned();
    (!value.is_empty()).then_some(value)
}

/// The user's home folder, as its variable has it.
pub fn home() -> Option<std::path::PathBuf> {
    variable(platform::HOME).map(Into::into)
}

/// Whether the specification's switch, `CEO_SOTA_DISABLE=1`, is set.
pub fn is_switched_off() -> bool {
    variable("CEO_SOTA_DISABLE").is_some_and(|value| value == "1")
}

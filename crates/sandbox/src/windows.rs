//! No view can be made here, so none is ever to be entered or cleared up.

use std::ffi::OsString;
use std::path::Path;
use std::str::FromStr;

use base::error::{Error, Result};
use checkout::Project;
use git::Site;

use crate::launch::{Launch, Outcome, no_sandbox};

pub const SUBSTITUTES: bool = false;

impl Launch<'_> {
    pub fn run(&mut self) -> Result<Outcome> {
        let cause = Error::refused("Windows has none that we can use");
        Ok(no_sandbox(cause.help("work in WSL 2, which has one")))
    }
}

#[derive(Clone, Copy)]
pub enum Step {}

impl FromStr for Step {
    type Err = String;

    fn from_str(name: &str) -> std::result::Result<Self, String> {
        Err(format!("there is no step {name}"))
    }
}

impl Step {
    pub fn take(self, _view: &Path, _command: &[OsString]) -> Result<()> {
        match self {}
    }
}

pub fn is_inside(_site: &Site) -> bool {
    false
}

pub fn recover_here() -> Result<()> {
    Ok(())
}

pub fn require_tidy(_site: &Site) -> Result<()> {
    Ok(())
}

/// No key is hidden, so none is missed.
pub fn require_key_of_its_own(_project: &Project) -> Result<()> {
    Ok(())
}

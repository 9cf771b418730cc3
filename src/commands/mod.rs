//! One file or folder for each command. A command parses its flags, calls a crate, and prints.
//! No command imports another: what two of them share is in `ui`, or in a crate.

pub mod apply;
#[cfg(feature = "extras")]
pub mod calibrate;
pub mod demo;
pub mod doctor;
pub mod draft;
#[cfg(feature = "extras")]
pub mod eval;
pub mod init;
#[cfg(feature = "extras")]
pub mod judge;
pub mod list;
pub mod log;
pub mod managed;
pub mod migrate;
#[cfg(feature = "extras")]
pub mod panel;
pub mod promote;
pub mod propose;
pub mod retire;
pub mod review;
pub mod revoke;
pub mod run;
pub mod scan;
pub mod show;
pub mod sign;
pub mod signers;
pub mod status;
pub mod trial;
pub mod uninstall;
pub mod verify;

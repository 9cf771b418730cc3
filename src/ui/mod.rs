//! The prompts and the printing that several commands share.

pub mod ceremony;
pub mod drafting;
pub mod evidence;
pub mod exit;
pub mod help;
pub mod lifecycle;
pub mod listing;
pub mod render;

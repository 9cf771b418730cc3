//! Stories told with the real programs, real git and real gpg, each in a private home.

mod claude_client;
mod commit_hook;
mod documents;
mod durability;
mod evidence;
mod files_as_saved;
mod guard;
mod history;
mod keys;
mod lifecycle;
mod limits;
mod loading;
mod models;
mod properties;
mod propose;
mod push;
mod python_tool;
mod runbook_gate;
mod runbook_resume;
mod runbook_steps;
mod samples;
mod scan;
mod setup;
mod shell;
mod support;
mod writes;

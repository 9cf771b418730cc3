//! The real gate, on files in memory and with a stand-in for the cryptography.

mod defaults;
mod doors;
mod files;
mod game;
mod keys;
mod migration;
mod older_policies;
mod signed_files;
mod views;
mod world;

//! The real gate, on files in memory and with a stand-in for the cryptography.

mod defaults;
mod doors;
mod files;
mod followed_plugins;
mod follower;
mod game;
mod keys;
mod migration;
mod older_policies;
mod owners;
mod signed_files;
mod sources;
mod views;
mod world;

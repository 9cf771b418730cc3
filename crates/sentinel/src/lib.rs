//! `skill-patch-sentinel`: the hook that every client runs, with an event as JSON on standard input.
//!
//! `clients` translates the client's payload into an `Event`. `program` hands that to its *door*,
//! which is the check for one way in which text is changed or reaches the model. `clients` then
//! words the door's `Answer` as that client wants it.
//!
//! | Folder | Job |
//! |---|---|
//! | `clients` | each client's payloads and replies. It holds no rule |
//! | `places` | what a path is to us, and which repositories a session works in |
//! | `skills` | which skills are not approved, under the names that a client knows them by |
//! | `session` | what a running client has taken in, and has been told |
//! | `loads` | the doors by which text reaches the model |
//! | `changes` | the doors by which an agent changes files |
//!
//! A client waits for us before every tool call. So an ordinary call stops at `places`, which opens
//! no repository, checks no signature and compiles no regex.

mod answer;
mod changes;
mod clients;
mod event;
mod guard;
mod loads;
pub mod opened;
mod places;
mod program;
mod session;
mod skills;
mod unparsed;

pub use clients::parse;
pub use program::main;
pub use skills::listing;

//! What we must know of a client in order to talk with it.

use base::error::Result;
use format::clients::Client;

use super::payload::Payload;
use crate::event::{Action, Event};

/// How one client words its events, and wants to be answered.
pub struct Dialect {
    pub client: Client,
    /// Whether a payload is from this client, given that it is from none before it in the table.
    pub is_sender: fn(&Payload) -> bool,
    /// The keys that `is_sender` and the choice of a reply go by. They are looked for even in a
    /// payload that is too large to parse, so that the denial is one that the client understands.
    pub telling_keys: &'static [&'static str],
    /// What is happening. The event comes filled in from the usual keys, such as `tool_name` and
    /// `cwd`, and a client that has others corrects it.
    pub read: fn(&Payload, &mut Event) -> Result<Action>,
    /// The JSON that says a text, at the event of this name.
    pub reply: fn(event: &str, tone: Tone, text: &str) -> String,
}

/// What a reply is meant to do.
#[derive(Clone, Copy)]
pub enum Tone {
    Deny,
    /// Tell the model and the user.
    Warn,
    WarnUser,
}

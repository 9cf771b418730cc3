//! One small way to ask a model, over three transports: Claude Code, an OpenAI-compatible server, or
//! the user's own command. Only [`Masked`] text can be sent. No hook uses any of this.

mod adapter;
mod chat;
pub mod claude;
mod failure;
mod http;
mod identity;
mod json;
mod limits;
mod login;
mod mask;
mod model;
pub mod pattern;
mod request;
mod retry;
mod session;
mod spent;

pub use adapter::{Adapter, Lack};
pub use failure::{Answered, Failure, failed};
pub use json::{Lax, object_in};
pub use limits::{Limits, in_parallel};
pub use mask::{Mask, Masked, redact};
pub use model::{Choice, Model};
pub use request::{Assignment, Request, Work};
pub use spent::Spent;

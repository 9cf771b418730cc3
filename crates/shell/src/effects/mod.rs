//! The changes that a script shows. What a program does that is not named here goes unseen.

mod effect;
mod files;
mod git;
mod reserved;

use crate::script::Script;

pub use effect::Effect;

pub fn effects(script: &Script) -> Vec<Effect> {
    let mut effects = Vec::from_iter(script.written.iter().cloned().map(Effect::Write));
    for call in &script.calls {
        effects.extend(reserved::effect(call));
        effects.extend(match call.program() {
            "git" => git::effects(call, &script.variables),
            _ => files::effects(call),
        });
    }
    effects
}

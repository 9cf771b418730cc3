//! A skill's `evals` folder, and what is known of a shadow.

mod claude;
mod files;
mod gaps;
mod leaks;
pub mod learning;
mod services;
mod shadows;
mod tasks;
mod transcripts;
mod verdicts;

use serde_json::{Value, json};

use crate::support::World;
use crate::support::server::{Server, completion};

pub const EVALS: &str = ".claude/skills/demo/evals/evals.json";

/// Tasks that want a greeting, which a search finds, and politeness, which a model grades.
pub fn greetings(number: usize) -> Value {
    let search = json!({"text": "It greets", "type": "contains_phrase", "phrase": "Hello"});
    let task = |id| json!({"id": id, "prompt": format!("Greet guest {id}"), "assertions": [search, "It is polite"]});
    json!({"skill_name": "demo", "evals": Vec::from_iter((1..=number).map(task))})
}

/// `more` runs before the root is committed.
pub fn with_evals(evals: &Value, more: &str) -> World {
    let world = World::fresh();
    world.write(EVALS, evals.to_string());
    world.write(".claude/skill-patch.toml", "soak_days = 0\n");
    world.ok(&format!(
        "{more}\nskill-patch init; git add -A; git commit -qm Root"
    ));
    world
}

/// A model that greets unless its skill says to be rude, and that grades by the answer alone.
pub fn greeter(world: &mut World) -> Server {
    let server = Server::start(|_, system, message| {
        if system.starts_with("You check one statement") {
            let answer = &serde_json::from_str::<Value>(message).unwrap()["work"]["answer"];
            return completion(
                json!({"evidence": format!("It says {answer}"), "passed": answer == "Hello"}),
            );
        }
        if system.contains("load_skill") {
            let loads = system.contains("DESC_demo") && message.contains("greet");
            return completion(json!({"load_skill": loads}));
        }
        let is_rude = system.contains("Be rude")
            || (system.contains("Snub the first") && message.ends_with("guest 1"));
        completion(if is_rude { "Go away" } else { "Hello" })
    });
    world.set("SKILL_PATCH_LOCAL_URL", &server.url);
    world.set("CEO_HOOK_ADAPTER", "local");
    server
}

pub fn sent(server: &Server) -> String {
    format!("{:?}", server.seen.lock().unwrap())
}

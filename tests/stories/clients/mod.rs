//! Every client, and every route by which a skill reaches one.

mod bootstrap;
mod claude_routes;
mod covering;
pub mod own_skills;
mod payloads;
mod plugins;
mod reach;
mod registering;
mod strictness;
mod table;
mod taken_back;
mod view;
mod without_git;

use crate::support::World;

/// A skill in the folder that most clients share.
const SHARED: &str = ".agents/skills/shared/SKILL.md";

impl World {
    /// After `init --all`, with one more skill, and whatever `before_root` adds.
    fn for_all_clients(before_root: &str) -> Self {
        let world = Self::fresh();
        let again = if before_root.is_empty() {
            ""
        } else {
            "skill-patch init $INIT"
        };
        world.ok(&format!(
            "skill .agents/skills/shared; skill-patch init --all\n{before_root}\n{again}
            git add -A; git commit -qm Root; git tag root"
        ));
        world
    }
}

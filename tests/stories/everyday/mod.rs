//! Ordinary repositories, tools and mishaps neither open the gate nor shut it on signed text.

mod adopting;
mod clones;
mod cut_short;
mod dependencies;
mod disks;
mod false_alarms;
mod formatters;
mod git_settings;
mod growth;
mod hook_managers;
mod ignored;
mod lfs;
mod machine;
mod one_skill;
mod others_files;
mod printed_commands;
mod reverting;
mod sparse;
mod submodules;

use crate::support::{World, command_after, lacks, source};

/// It is run between `init` and the root of trust.
const NO_SOAK: &str = "echo 'soak_days = 0' >> .claude/skill-patch.toml";

/// A world with two signed changes to `demo`, and an ordinary commit on top.
fn with_history() -> World {
    let world =
        World::with("mkdir src; echo a > src/a.txt; echo Rules > .claude/skills/demo/rules.md");
    world.ok("land demo One; land demo Two; echo b > src/a.txt; git commit -qam Work");
    world
}

impl World {
    /// Goes on in a new clone.
    fn cloned(mut self, flags: &str) -> Self {
        self.ok("git config uploadpack.allowFilter true");
        self.ok(&format!("git clone -q {flags} \"file://$PWD\" ../clone"));
        self.root = self.home().join("clone");
        self
    }

    /// Puts the programs that `tests/run.sh` installed on the PATH. `None` if one is missing.
    fn needing(mut self, programs: &str) -> Option<Self> {
        let tools = source().join("target/tools");
        let (tools, path) = (tools.display(), self.ok("printf %s \"$PATH\"").out);
        self.set(
            "PATH",
            &format!("{path}:{tools}/node_modules/.bin:{tools}/python/bin"),
        );
        let is_there = |program| self.run(&format!("command -v {program}")).code == 0;
        if !programs.split(' ').all(is_there) {
            lacks(programs);
            return None;
        }
        Some(self)
    }

    /// Runs the command that a message gives after `lead`.
    #[track_caller]
    fn follow(&self, message: &str, lead: &str) {
        self.ok(&command_after(message, lead).replace("\"...\"", "Why"));
    }

    /// Git refuses to commit an unsigned edit, and to push one. Both are then undone.
    #[track_caller]
    fn is_gated(&self) {
        let commit = self.run("echo Unsigned >> $DEMO; git commit -qm Edit $DEMO");
        commit.exits(1).says("unsigned_change");
        self.ok("git commit -qm Edit --no-verify $DEMO; git init -q --bare ../server");
        let push = self.run("git push ../server HEAD:refs/heads/gated");
        push.exits(1).says("unsigned_change");
        self.ok("git reset -q --keep HEAD~");
    }

    #[track_caller]
    fn loads(&self, skill: &str) {
        self.agent_loads(skill).silent();
    }
}

//! A world with the steps of `steps.sh`, and the questions that these stories ask of `verify`.

use std::ops::{Deref, DerefMut};

use serde_json::Value;

use crate::support::World;

pub const DEMO_UNIT: &str = ".claude/skills/demo";
pub const NO_SOAK: &str = "soak_days = 0";

pub struct Scene(World);

impl Scene {
    pub fn of(world: World) -> Self {
        Self(world)
    }

    /// The Owner is the only signer, and there is no soak.
    pub fn new() -> Self {
        Self::with("")
    }

    /// Runs `before_root` after a first `init`. A second one signs what it leaves.
    pub fn with(before_root: &str) -> Self {
        Self::under(NO_SOAK, before_root)
    }

    /// Both `owner` and `mate` are signers.
    pub fn team(settings: &str) -> Self {
        let init = "key mate; skill-patch init --signer owner@ --signer mate@";
        Self::set_up(settings, init)
    }

    pub fn under(settings: &str, before_root: &str) -> Self {
        let again = if before_root.is_empty() {
            ""
        } else {
            "skill-patch init $INIT"
        };
        Self::set_up(
            settings,
            &format!("skill-patch init\n{before_root}\n{again}"),
        )
    }

    /// Runs a script with these settings in place, and commits the root of trust, tagged `root`.
    pub fn set_up(settings: &str, script: &str) -> Self {
        let world = World::fresh();
        let prelude = world.read("../prelude") + include_str!("steps.sh");
        world.write("../prelude", prelude);
        world.write(".claude/skill-patch.toml", format!("{settings}\n"));
        world.ok(&format!("{script}\nsneak Root; git tag root"));
        Self(world)
    }

    #[track_caller]
    pub fn verify(&self, arguments: &str, code: i32) -> Report {
        let run = self.run(&format!("skill-patch verify --json {arguments}"));
        Report(run.exits(code).json())
    }

    #[track_caller]
    pub fn passes(&self) -> Report {
        self.verify("", 0)
    }

    #[track_caller]
    pub fn fails(&self) -> Report {
        self.verify("", 1)
    }

    #[track_caller]
    pub fn loads(&self, skill: &str) {
        self.agent_loads(skill).silent();
    }

    #[track_caller]
    pub fn does_not_load(&self, skill: &str) {
        let reply = self.agent_loads(skill);
        assert!(reply.denial().is_some(), "{skill} loads: {reply:?}");
    }

    /// Goes on in a new clone, which remembers nothing.
    pub fn move_to_a_clone(&mut self, flags: &str) {
        self.ok(&format!("git clone -q {flags} \"file://$PWD\" ../clone"));
        self.0.root = self.home().join("clone");
    }
}

impl Deref for Scene {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl DerefMut for Scene {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.0
    }
}

/// What `verify --json` printed.
pub struct Report(pub Value);

impl Report {
    pub fn violations(&self) -> &[Value] {
        self.0["violations"].as_array().unwrap()
    }

    pub fn warnings(&self) -> &[Value] {
        self.0["warnings"].as_array().unwrap()
    }

    #[track_caller]
    pub fn by_rule(&self, rule: &str) {
        assert_has(self.violations(), "rule", rule);
    }

    /// Serves where several rules would be a true account of the refusal.
    #[track_caller]
    pub fn on_unit(&self, unit: &str) {
        assert_has(self.violations(), "unit", unit);
    }

    #[track_caller]
    pub fn warns(&self, rule: &str) {
        assert_has(self.warnings(), "rule", rule);
    }
}

#[track_caller]
fn assert_has(findings: &[Value], field: &str, value: &str) {
    let found = findings.iter().any(|finding| finding[field] == value);
    assert!(found, "wanted the {field} {value} in {findings:#?}");
}

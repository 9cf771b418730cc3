//! Skills from elsewhere: a publisher signs, and other repositories follow.

mod editing;
mod fleet;
mod following;
mod hostile;
mod jobs;
mod organisation;
mod plugins;

use crate::support::World;

const PDF: &str = ".claude/skills/pdf/SKILL.md";

impl World {
    /// A publisher with the skills `pdf` and `docx`, and whatever `before_root` writes there.
    pub fn beside_publisher(before_root: &str) -> Self {
        let world = Self::new();
        let steps = world.read("../prelude") + include_str!("steps.sh");
        world.write("../prelude", steps);
        world.ok(&format!(
            "(mkdir ../acme; cd ../acme; skill skills/pdf; skill skills/docx; {before_root}\n); found"
        ));
        world
    }

    /// The same, with its `pdf` followed from SP-001 on.
    pub fn following() -> Self {
        let world = Self::beside_publisher("");
        world.ok("skill-patch add $URL pdf --commit --confirm 'I have read SP-001'");
        world
    }
}

//! The view in which `run`, `draft` and `try` start a command. Here no hook stands in the way.

mod agents;
mod detours;
mod keys;
mod opened;
mod text;
mod unavailable;
mod work;

use crate::support::{Run, World, can_sandbox};

/// A branch `next`, on which the Owner has signed one more line and one more skill.
const NEXT: &str = "git switch -qc next; echo Next >> $DEMO; skill .claude/skills/later
    at_once 1 >/dev/null 2>&1; git switch -q main";

impl World {
    /// `None` where no sandbox can start.
    fn for_view(before_root: &str) -> Option<Self> {
        can_sandbox().then(|| Self::with(before_root))
    }

    /// A command that runs a script under `skill-patch`, as in `under("draft demo", …)`.
    fn under(&self, command: &str, script: &str) -> String {
        self.write("../inside", format!(". \"$HOME/prelude\"\n{script}\n"));
        format!("skill-patch {command} -- sh \"$HOME/inside\"")
    }

    #[track_caller]
    fn inside(&self, script: &str) -> Run {
        self.ok(&self.under("run", script))
    }

    /// Runs one script outside while a view lasts, and then one inside it.
    #[track_caller]
    fn meanwhile(&self, outside: &str, inside: &str) -> Run {
        let inside = format!("touch ~/in; await 'test -e ~/out'; rm ~/in ~/out\n{inside}");
        let run = self.under("run", &inside);
        self.ok(&format!(
            "{run} & view=$!; trap 'kill $view 2>/dev/null || :' EXIT; await 'test -e ~/in'
            {outside}
            touch ~/out; wait $view"
        ))
    }

    /// All that a view must leave as it found it.
    fn checkout(&self) -> String {
        let names =
            "find . -name .git -prune -o -print | sort; ls .git/info; cat .git/info/exclude";
        let git = "git ls-files -v; git status --porcelain --ignored; cat .git/config .git/hooks/commit-msg";
        self.files() + &self.ok(&format!("{names}; {git}")).out
    }
}

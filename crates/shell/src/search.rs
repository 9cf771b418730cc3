//! The folders whose files a command searches and prints from, although it names none of them.

use crate::arguments::Arguments;
use crate::script::Call;
use crate::word::Word;

/// The options of these programs that take a value.
const VALUED: &str = "-e -f -g -t -m -A -B -C --glob --type --include --exclude --exclude-dir";
/// With one of these, no line of a file is printed.
const NAMES_ONLY: &str = "-l -L -c -q --files-with-matches --files --count --quiet";

impl Call {
    /// The paths that a search is given. With none, it searches the folder of the call. `None`
    /// for any other command.
    pub fn searched(&self) -> Option<Vec<Word>> {
        let is_git = self.program() == "git" && self.subcommand() == "grep";
        let given = Arguments::parse(self.arguments().get(usize::from(is_git)..)?, VALUED);
        let goes_down = match self.program() {
            "grep" | "egrep" | "fgrep" => given.has("-r -R --recursive"),
            "rg" | "ag" | "ack" => true,
            _ => is_git,
        };
        let patterns = usize::from(!given.has("-e -f"));
        (goes_down && !given.has(NAMES_ONLY)).then(|| given.operands_from(patterns).to_vec())
    }
}

//! Following the commands that steer the shell or run another, and what simple commands print.

use base::error::Result;
use base::text::is_among;
use base::text::parent;

use super::expand::substitute;
use super::walker::Walker;
use crate::arguments::Arguments;
use crate::find;
use crate::script::Call;
use crate::tree::too_much;
use crate::word::{StandsFor, UNKNOWN, Word, joined};
use crate::wrappers::{self, SHELL_VALUED, SHELLS, Wrapper};

/// The known variable that holds what `git rev-parse --show-toplevel` prints.
pub const TOP_LEVEL: &str = "top level";
const LONGEST_FOLDER: usize = 1 << 16;

impl Walker {
    /// Follows one program, with the words on its standard input, and notes it in the script.
    pub fn call(&mut self, words: Vec<Word>, input: Vec<Word>) -> Result<()> {
        let folder = self.scope.folder.clone();
        let call = Call { words, folder };
        self.output.clear();
        if self.nested(|walker| walker.follow(&call, input))? {
            self.script.wrappers.push(call);
        } else if !call.words.is_empty() {
            self.script.calls.push(call);
        }
        Ok(())
    }

    /// Returns whether the call only runs another.
    fn follow(&mut self, call: &Call, input: Vec<Word>) -> Result<bool> {
        if let Some(wrapper) = wrappers::named(call.program()) {
            return self.unwrap(call, &wrapper, input);
        }
        match call.program() {
            "eval" => return self.source(&joined(call.arguments())).map(|()| true),
            shell if is_among(shell, SHELLS) => return self.shell(call, &input),
            "cd" | "pushd" | "popd" => self.change_folder(call)?,
            "read" if !input.is_empty() => self.set(call.parse("-d -n -p -t -u").operand(0), input),
            "skill-patch" => self.started_by(call, input)?,
            "find" => self.find(call)?,
            _ if self.guesses => self.output = self.printed(call, input),
            _ => {}
        }
        Ok(false)
    }

    /// The command that `skill-patch run --` starts.
    fn started_by(&mut self, call: &Call, input: Vec<Word>) -> Result<()> {
        let mut parts = call.arguments().splitn(2, |word| word.text == "--");
        match (parts.next(), parts.next()) {
            (Some(own), Some(inner)) if own.iter().any(|word| word.text == "run") => {
                self.in_subshell(|walker| walker.call(inner.to_vec(), input))
            }
            _ => Ok(()),
        }
    }

    fn change_folder(&mut self, call: &Call) -> Result<()> {
        let is_popd = call.program() == "popd";
        let operands = call.operands();
        let target = operands.first().or_else(|| self.get("HOME")?.first());
        let folder = match target.filter(|target| !is_popd && target.text != "-") {
            Some(target) => target.in_folder(&call.folder).text,
            None => self.scope.earlier_folders.pop().unwrap_or(UNKNOWN.into()),
        };
        if folder.len() > LONGEST_FOLDER {
            return Err(too_much("changes folder too often"));
        }
        self.scope.folder = folder;
        if !is_popd {
            self.scope.earlier_folders.push(call.folder.clone());
        }
        Ok(())
    }

    /// Returns whether the shell's script could be told, from `-c` or from its input.
    fn shell(&mut self, call: &Call, input: &[Word]) -> Result<bool> {
        let arguments = Arguments::parse_leading(call.arguments(), SHELL_VALUED);
        let source = match arguments.operands.first() {
            Some(source) if arguments.has("-c") => source.text.clone(),
            None if !input.is_empty() && input.iter().all(Word::is_itself) => joined(input),
            _ => return Ok(false),
        };
        self.in_subshell(|walker| {
            for (number, value) in arguments.operands_from(1).iter().enumerate().take(10) {
                walker.set(&number.to_string(), vec![value.clone()]);
            }
            walker.set("@", arguments.operands_from(2).to_vec());
            walker.source(&source)
        })?;
        Ok(true)
    }

    /// Returns whether the wrapper has a command to run.
    fn unwrap(&mut self, call: &Call, wrapper: &Wrapper, input: Vec<Word>) -> Result<bool> {
        let program = call.program();
        let arguments = Arguments::parse_leading(call.arguments(), wrapper.valued);
        let mut inner = arguments.operands_from(wrapper.operands);
        if inner.is_empty() || (program == "command" && arguments.has("-v -V")) {
            return Ok(false);
        }
        let outer = self.scope.clone();
        while let Some((name, value)) = inner.first().and_then(|word| word.text.split_once('=')) {
            self.set(name, vec![Word::new(value)]);
            inner = &inner[1..];
        }
        if program == "xargs" {
            self.xargs(&arguments, inner, input)?;
        } else {
            let chdir = if program == "env" {
                "-C --chdir"
            } else {
                "-D --chdir"
            };
            if let Some(folder) = arguments.values(chdir).last() {
                self.scope.folder = folder.in_folder(&call.folder).text;
            }
            self.call(inner.to_vec(), input)?;
        }
        // These two run their command in the shell itself, so `builtin cd` lasts.
        if !matches!(program, "builtin" | "command") {
            self.scope = outer;
        }
        Ok(true)
    }

    fn xargs(&mut self, own: &Arguments, inner: &[Word], mut input: Vec<Word>) -> Result<()> {
        if !self.guesses {
            input = vec![Word::any_number()];
        } else if input.is_empty() {
            input = vec![Word::unknown()];
        }
        let words = match own.values("-I").last() {
            Some(mark) => substitute(inner, &mark.text, &input)?,
            None => [inner, &input].concat(),
        };
        self.call(words, Vec::new())
    }

    fn find(&mut self, call: &Call) -> Result<()> {
        let found = find::files(call);
        for command in find::commands(call) {
            let words = substitute(command, "{}", &found)?;
            self.in_subshell(|walker| walker.call(words, Vec::new()))?;
        }
        self.output = found;
        Ok(())
    }

    /// The words that a command prints, where its arguments tell them.
    fn printed(&self, call: &Call, input: Vec<Word>) -> Vec<Word> {
        match call.program() {
            "cat" | "sort" | "uniq" | "head" | "tail" | "tee" => input,
            "echo" => call.operands(),
            "pwd" => vec![Word::new(&call.folder)],
            "printf" => each_operand(call, |word| (!word.text.contains('%')).then_some(word)),
            "ls" => each_operand(call, |word| {
                (word.stands_for == StandsFor::Glob).then_some(word)
            }),
            "realpath" | "readlink" => {
                each_operand(call, |word| Some(word.in_folder(&call.folder)))
            }
            "dirname" => each_operand(call, |word| Some(word.with_text(parent(&word.text)))),
            "grep" | "rg" if call.parse("").has("-l -L --files-with-matches") => {
                files_searched(call)
            }
            "git" if call.subcommand() == "ls-files" => files_searched(call),
            "git" if joined(call.arguments()) == "rev-parse --show-toplevel" => {
                self.get(TOP_LEVEL).unwrap_or(&[]).to_vec()
            }
            _ => Vec::new(),
        }
    }
}

fn each_operand(call: &Call, printed: impl Fn(Word) -> Option<Word>) -> Vec<Word> {
    call.operands().into_iter().filter_map(printed).collect()
}

/// Some of the files below each operand but the first, which is a pattern or a subcommand.
fn files_searched(call: &Call) -> Vec<Word> {
    let folders = call.operands().into_iter().skip(1);
    folders
        .map(|folder| folder.standing_for(StandsFor::Some))
        .collect()
}

//! Commands that steer the shell or run another command, and what simple commands print.

use super::walk::Walker;
use super::{Arguments, Call, StandsFor, Word};
use base::error::Result;
use base::text;

/// Each with its options that take a value, and the number of its own operands.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("builtin", "", 0),
    ("busybox", "", 0),
    ("command", "", 0),
    ("doas", "-u -C", 0),
    ("env", "-u -C --unset --chdir", 0),
    ("exec", "-a", 0),
    ("faketime", "", 1),
    ("flock", "-w -E --timeout", 1),
    ("ionice", "-c -n", 0),
    ("nice", "-n --adjustment", 0),
    ("nohup", "", 0),
    ("npx", "-p --package", 0),
    ("setsid", "", 0),
    ("stdbuf", "-i -o -e", 0),
    ("sudo", "-u -g -C -D -h -p --user --group --chdir", 0),
    ("time", "-f -o", 0),
    ("timeout", "-k -s --kill-after --signal", 1),
    ("watch", "-n --interval", 0),
    (
        "xargs",
        "-I -n -P -L -s -d -E -a --max-args --max-procs --delimiter",
        0,
    ),
];
const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "dash", "ksh", "ash"];

/// The options of a wrapper or a shell that take a value.
pub(super) fn valued_options(program: &str) -> &'static str {
    WRAPPERS
        .iter()
        .find(|(name, ..)| *name == program)
        .map_or("-o -O", |(_, valued, _)| valued)
}

impl Walker {
    pub(super) fn call(&mut self, words: Vec<Word>, input: Vec<Word>) -> Result<()> {
        let call = Call {
            words,
            folder: self.scope.folder.clone(),
        };
        self.output.clear();
        let is_wrapper = self.nested(|walker| match call.program() {
            "cd" | "pushd" | "popd" => walker.change_folder(&call).map(|()| false),
            "read" if !input.is_empty() => {
                let names = Arguments::parse(call.arguments(), "-d -n -p -t -u");
                walker.set(names.operand(0), input);
                Ok(false)
            }
            "eval" => walker.source(&joined(call.arguments())).map(|()| true),
            "skill-patch" => walker.started_by(&call, input).map(|()| false),
            "find" => walker.find(&call).map(|()| false),
            shell if SHELLS.contains(&shell) => walker.shell(&call, &input),
            program => match WRAPPERS.iter().find(|(name, ..)| *name == program) {
                Some((_, valued, own)) => walker.unwrap(&call, valued, *own, input),
                None if !walker.guesses => Ok(false),
                None => {
                    walker.output = walker.printed(&call, input);
                    Ok(false)
                }
            },
        })?;
        if !call.words.is_empty() {
            if is_wrapper {
                &mut self.script.wrappers
            } else {
                &mut self.script.calls
            }
            .push(call);
        }
        Ok(())
    }

    /// The command that `skill-patch run --` starts.
    fn started_by(&mut self, call: &Call, input: Vec<Word>) -> Result<()> {
        let mut parts = call.arguments().splitn(2, |word| word.text == "--");
        let is_run = parts
            .next()
            .is_some_and(|it| it.iter().any(|word| word.text == "run"));
        match parts.next() {
            Some(inner) if is_run => self.in_subshell(|walker| walker.call(inner.to_vec(), input)),
            _ => Ok(()),
        }
    }

    fn change_folder(&mut self, call: &Call) -> Result<()> {
        let scope = &mut self.scope;
        let home = || {
            scope
                .variables
                .get("HOME")
                .and_then(|values| values.first().cloned())
        };
        let target = Arguments::parse(call.arguments(), "")
            .operands
            .into_iter()
            .next()
            .or_else(home);
        let folder = match target.filter(|target| call.program() != "popd" && target.text != "-") {
            Some(target) => target.in_folder(&scope.folder).text,
            None => scope
                .earlier_folders
                .pop()
                .unwrap_or_else(|| Word::unknown().text),
        };
        if folder.len() > 1 << 16 {
            return Err(super::too_much("changes folder too often"));
        }
        let left = std::mem::replace(&mut scope.folder, folder);
        scope
            .earlier_folders
            .extend((call.program() != "popd").then_some(left));
        Ok(())
    }

    fn shell(&mut self, call: &Call, input: &[Word]) -> Result<bool> {
        let arguments = Arguments::parse_leading(call.arguments(), valued_options(call.program()));
        let source = match &arguments.operands[..] {
            [source, ..] if arguments.has("-c") => source.text.clone(),
            [] if !input.is_empty()
                && input
                    .iter()
                    .all(|word| word.stands_for == StandsFor::Itself) =>
            {
                joined(input)
            }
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

    fn unwrap(&mut self, call: &Call, valued: &str, own: usize, input: Vec<Word>) -> Result<bool> {
        let arguments = Arguments::parse_leading(call.arguments(), valued);
        let mut inner = arguments.operands_from(own);
        if inner.is_empty() || (call.program() == "command" && arguments.has("-v -V")) {
            return Ok(false);
        }
        let run = |walker: &mut Self| {
            while let Some((name, value)) = inner.first().and_then(|word| word.text.split_once('='))
            {
                walker.set(name, vec![Word::new(value)]);
                inner = &inner[1..];
            }
            if call.program() != "xargs" {
                let flags = if call.program() == "env" {
                    "-C --chdir"
                } else {
                    "-D --chdir"
                };
                let folder = arguments
                    .values(flags)
                    .last()
                    .map(|folder| folder.in_folder(&walker.scope.folder).text);
                walker.scope.folder = folder.unwrap_or_else(|| walker.scope.folder.clone());
                return walker.call(inner.to_vec(), input);
            }
            let input = match input.is_empty() {
                _ if !walker.guesses => vec![Word::any_number()],
                true => vec![Word::unknown()],
                false => input,
            };
            let words = match arguments.values("-I").last() {
                Some(mark) => substitute(inner, &mark.text, &input)?,
                None => [inner, &input].concat(),
            };
            walker.call(words, Vec::new())
        };
        if matches!(call.program(), "builtin" | "command") {
            ({ run })(self)
        } else {
            self.in_subshell(run)
        }
        .map(|()| true)
    }

    fn find(&mut self, call: &Call) -> Result<()> {
        let found = found_by(call);
        let mut rest = call.arguments();
        while let Some(at) = rest
            .iter()
            .position(|it| matches!(&*it.text, "-exec" | "-execdir" | "-ok" | "-okdir"))
        {
            rest = &rest[at + 1..];
            let length = rest
                .iter()
                .position(|word| matches!(&*word.text, ";" | "+"))
                .unwrap_or(rest.len());
            self.in_subshell(|walker| {
                walker.call(substitute(&rest[..length], "{}", &found)?, Vec::new())
            })?;
            rest = &rest[length..];
        }
        self.output = found;
        Ok(())
    }

    /// The words that a command prints, where its arguments tell them.
    fn printed(&self, call: &Call, input: Vec<Word>) -> Vec<Word> {
        let operands = || Arguments::parse(call.arguments(), "").operands;
        let some_below = |words: &[Word]| {
            words
                .iter()
                .map(|it| Word {
                    stands_for: StandsFor::Some,
                    ..it.clone()
                })
                .collect()
        };
        match call.program() {
            "echo" => operands(),
            "printf" => operands()
                .into_iter()
                .filter(|word| !word.text.contains('%'))
                .collect(),
            "realpath" | "readlink" => operands()
                .iter()
                .map(|word| word.in_folder(&call.folder))
                .collect(),
            "dirname" => operands()
                .iter()
                .map(|word| word.with_text(text::parent(&word.text)))
                .collect(),
            "pwd" => vec![Word::new(&call.folder)],
            "ls" => operands()
                .into_iter()
                .filter(|word| word.stands_for == StandsFor::Glob)
                .collect(),
            "grep" | "rg"
                if Arguments::parse(call.arguments(), "").has("-l -L --files-with-matches") =>
            {
                some_below(operands().get(1..).unwrap_or_default())
            }
            "git" if joined(call.arguments()) == "rev-parse --show-toplevel" => self
                .scope
                .variables
                .get(super::TOP_LEVEL)
                .cloned()
                .unwrap_or_default(),
            "git"
                if call
                    .arguments()
                    .first()
                    .is_some_and(|word| word.text == "ls-files") =>
            {
                some_below(&operands()[1..])
            }
            "cat" | "sort" | "uniq" | "head" | "tail" | "tee" => input,
            _ => Vec::new(),
        }
    }
}

fn joined(words: &[Word]) -> String {
    words
        .iter()
        .map(|word| word.text.as_str())
        .collect::<Vec<_>>()
        .join(" ")
}

fn substitute(words: &[Word], mark: &str, values: &[Word]) -> Result<Vec<Word>> {
    let longest = values
        .iter()
        .map(|value| value.text.len() + 1)
        .max()
        .unwrap_or(1);
    let growth: usize = words
        .iter()
        .map(|word| word.text.matches(mark).count() * (word.text.len() + longest))
        .sum();
    if growth * values.len() > 4 * base::limits::COMMAND_BYTES {
        return Err(super::too_much("expands too far"));
    }
    let replace = |word: &Word| {
        if word.text.contains(mark) {
            values
                .iter()
                .map(|value| value.with_text(word.text.replace(mark, &value.text)))
                .collect()
        } else {
            vec![word.clone()]
        }
    };
    Ok(words.iter().flat_map(replace).collect())
}

/// The files that a `find` picks.
pub(super) fn found_by(call: &Call) -> Vec<Word> {
    const ACTIONS: [&str; 8] = [
        "-delete", "-exec", "-execdir", "-ok", "-okdir", "-print", "-print0", "-ls",
    ];
    let words: Vec<_> = call
        .arguments()
        .iter()
        .skip_while(|word| matches!(&*word.text, "-H" | "-L" | "-P"))
        .collect();
    let starts = words
        .iter()
        .take_while(|word| !word.text.starts_with(['-', '(', '!']))
        .count();
    let mut tests = words[starts..]
        .iter()
        .map(|word| word.text.as_str())
        .take_while(|word| !ACTIONS.contains(word));
    let mut names = Vec::new();
    let mut opaque = false;
    while let Some(test) = tests.next() {
        match test {
            "-name" | "-iname" => names.extend(tests.next().map(str::to_owned)),
            "-type" => drop(tests.next()),
            "(" | ")" | "-o" | "-depth" => {}
            _ => opaque = true,
        }
    }
    names.extend(names.is_empty().then(|| "*".to_owned()));
    let stands_for = if opaque || names.len() > 100 {
        StandsFor::Some
    } else {
        StandsFor::Named(names)
    };
    let here = Word::new(".");
    let starts = if starts == 0 {
        vec![&here]
    } else {
        words[..starts].to_vec()
    };
    starts
        .into_iter()
        .map(|start| Word {
            text: start.in_folder(&call.folder).text,
            stands_for: stands_for.clone(),
        })
        .collect()
}

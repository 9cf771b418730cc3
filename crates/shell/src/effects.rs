//! What the usual writers, movers and deleters do to which paths.

use super::word::UNKNOWN;
use super::{Arguments, Call, Script, Word, git, wrappers};
use format::SSH_NAMESPACE;

/// Every path in an effect starts from the top of the file system.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Creates or changes one file, or puts files into one folder.
    Write(Word),
    /// Removes or changes a file, or a folder and all below it.
    Alter(Word),
    /// Puts a copy of `from` at `to`, or inside `to` if that is a folder.
    Copy { from: Word, to: Word },
    /// Puts back a path as it is in another commit.
    Checkout { revision: String, path: Word },
    /// Makes a signature, or switches the gate, through our own command line.
    OwnersCommand(String),
    /// Retires a proposal, which takes a signature unless it is a draft.
    Retire { proposal: Word, folder: String },
    /// Answers a checkpoint of a runbook or a pipeline, or gives one a terminal to type into.
    AnswerCheckpoint,
    /// Makes a signature with gpg.
    Sign,
    /// Commits or pushes without the git hooks, or turns them off.
    SkipHooks { folder: String },
}

pub fn effects(script: &Script) -> Vec<Effect> {
    let mut effects: Vec<_> = script.written.iter().cloned().map(Effect::Write).collect();
    for call in &script.calls {
        effects.extend(match call.program() {
            "git" => git::effects(call, &script.variables),
            "skill-patch" => own_command(call).into_iter().collect(),
            "ssh-keygen" => signs_with_ssh(call).into_iter().collect(),
            "gpg" | "gpg2" | "sq" => signing(call),
            _ if answers_checkpoint(call) => vec![Effect::AnswerCheckpoint],
            _ => on_files(call),
        });
    }
    effects
}

fn own_command(call: &Call) -> Option<Effect> {
    let valued = "--reason --confirm --key --signer --rationale --accept --expect";
    let arguments = Arguments::parse(call.arguments(), valued);
    let command = arguments.operand(0);
    if arguments.has("-h --help") {
        return None;
    }
    if command == "retire" {
        let proposal = arguments.operands.get(1)?.clone();
        let folder = call.folder.clone();
        return Some(Effect::Retire { proposal, folder });
    }
    let is_owners = match command {
        "sign" | "revoke" | "migrate" | "draft" | "init" | "uninstall" => true,
        // Given a terminal, it offers each proposal for signing.
        "review" => !arguments.has("--json"),
        _ => false,
    };
    is_owners.then(|| Effect::OwnersCommand(command.to_owned()))
}

/// Signing a commit or a file takes another namespace, and is none of our business.
fn signs_with_ssh(call: &Call) -> Option<Effect> {
    let arguments = Arguments::parse(call.arguments(), "-Y -n -f -O -I -s -r -w");
    let may_be = |option, wanted: &str| {
        let mut values = arguments.values(option);
        values.any(|word| word.text == wanted || word.text.contains(UNKNOWN))
    };
    let signs =
        may_be("-Y", "sign") || arguments.values("-Y").any(|it| it.text.starts_with("sign"));
    (signs && may_be("-n", SSH_NAMESPACE)).then(|| Effect::OwnersCommand("sign".to_owned()))
}

fn answers_checkpoint(call: &Call) -> bool {
    const ASKERS: [&str; 2] = ["skill-runbook", "skill-pipeline"];
    match call.program().split('@').next().unwrap_or_default() {
        "skill-runbook" | "skill-pipeline" | "agent-bober" | "bober" => {
            let arguments = Arguments::parse(call.arguments(), "--feedback --command --edit");
            matches!(arguments.operand(0), "approve" | "reject") && !arguments.has("-h --help")
        }
        "script" | "expect" | "unbuffer" | "socat" | "tmux" | "screen" => call
            .arguments()
            .iter()
            .any(|word| ASKERS.iter().any(|asker| word.text.contains(asker))),
        _ => false,
    }
}

fn signing(call: &Call) -> Vec<Effect> {
    let arguments = Arguments::parse(call.arguments(), "-o --output -u --local-user -r");
    // Gpg takes any unambiguous start of an option's name.
    let is_long = |name: &str| {
        ["--detach", "--clear", "--sign"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    let signs = arguments.has("-b -s") || arguments.options.iter().any(|(name, _)| is_long(name));
    let written = arguments
        .values("-o --output")
        .map(|path| Effect::Write(path.in_folder(&call.folder)));
    (signs || arguments.operand(0) == "sign")
        .then_some(Effect::Sign)
        .into_iter()
        .chain(written)
        .collect()
}

fn on_files(call: &Call) -> Vec<Effect> {
    let parse = |valued| Arguments::parse(call.arguments(), valued);
    let each = |effect: fn(Word) -> Effect, words: &[Word]| -> Vec<Effect> {
        words
            .iter()
            .filter(|word| !word.text.is_empty())
            .map(|word| effect(word.in_folder(&call.folder)))
            .collect()
    };
    let outputs = |options| {
        each(
            Effect::Write,
            &parse(options).values(options).cloned().collect::<Vec<_>>(),
        )
    };
    // Editors whose first operand is their program, unless an option gives it.
    let in_place = |valued, scripts, flags| {
        let arguments = parse(valued);
        let files = arguments.operands_from(usize::from(!arguments.has(scripts)));
        if arguments.has(flags) {
            each(Effect::Write, files)
        } else {
            Vec::new()
        }
    };
    let has_word = |wanted: &[&str]| {
        call.arguments()
            .iter()
            .any(|word| wanted.contains(&word.text.as_str()))
    };
    match call.program().to_lowercase().as_str() {
        "rm" | "rmdir" | "unlink" | "shred" | "trash" => each(Effect::Alter, &parse("").operands),
        "tee" | "sponge" | "touch" | "truncate" | "ed" | "ex" | "vi" | "vim" | "nvim" | "nano"
        | "emacs" | "dos2unix" | "unix2dos" | "mkfifo" | "chattr" | "chown" | "chgrp"
        | "rename" => each(Effect::Write, &parse("-r --reference").operands),
        "chmod" => {
            let arguments = parse("");
            let changes_x = call
                .arguments()
                .iter()
                .take(2)
                .any(|it| it.text.contains('x') || it.text.parse::<u16>().is_ok());
            each(
                if arguments.has("-R --recursive") && changes_x {
                    Effect::Alter
                } else {
                    Effect::Write
                },
                &arguments.operands,
            )
        }
        "gzip" | "gunzip" | "bzip2" | "xz" if !parse("").has("-c --stdout -l -t") => {
            each(Effect::Write, &parse("").operands)
        }
        "cp" | "mv" | "install" | "ln" | "rsync" | "scp" => copying(call),
        "sed" | "gsed" => in_place(
            "-e -f --expression --file",
            "-e -f --expression --file",
            "-i -I --in-place",
        ),
        "perl" | "ruby" => in_place("-e -E -M -I", "-e -E", "-i"),
        "awk" | "gawk" if has_word(&["inplace"]) => in_place("-i -f -v -F", "-f", "-i"),
        "yq" => in_place("", "", "-i --inplace"),
        "sd" => each(Effect::Write, parse("").operands_from(2)),
        "prettier" | "markdownlint" | "shfmt" if parse("").has("-w --write --fix") => {
            each(Effect::Write, &parse("").operands)
        }
        "dd" => {
            let files = call
                .arguments()
                .iter()
                .filter_map(|word| Some(word.with_text(word.text.strip_prefix("of=")?)));
            each(Effect::Write, &files.collect::<Vec<_>>())
        }
        "patch" if !has_word(&["--dry-run"]) => {
            let arguments = parse("-i -p -o -d --input --directory");
            [
                each(
                    Effect::Write,
                    arguments.operands.get(..1).unwrap_or_default(),
                ),
                outputs("-o -d --directory"),
            ]
            .concat()
        }
        "curl" | "sort" | "iconv" | "pandoc" => outputs("-o --output --output-dir"),
        "wget" => outputs("-O -P --output-document --directory-prefix"),
        "unzip" => outputs("-d"),
        "tar"
            if parse("-f -C").has("-x --extract") || parse("-f -C").operand(0).starts_with('x') =>
        {
            let into = outputs("-C --directory");
            if into.is_empty() {
                each(Effect::Write, &[Word::new(".")])
            } else {
                into
            }
        }
        "find" if has_word(&["-delete"]) => each(Effect::Alter, &wrappers::found_by(call)),
        "pre-commit" | "lefthook" | "husky" if has_word(&["uninstall"]) => {
            vec![Effect::SkipHooks {
                folder: call.folder.clone(),
            }]
        }
        // PowerShell, whose parameters are single-dashed words.
        "remove-item" | "move-item" | "rename-item" | "del" => {
            each(Effect::Alter, call.arguments())
        }
        "set-content" | "add-content" | "clear-content" | "out-file" | "new-item"
        | "tee-object" => {
            let named = call
                .arguments()
                .windows(2)
                .find(|pair| pair[0].text.to_lowercase().ends_with("path"));
            let first = || {
                call.arguments()
                    .iter()
                    .find(|word| !word.text.starts_with('-'))
            };
            each(
                Effect::Write,
                named
                    .map(|pair| &pair[1])
                    .or_else(first)
                    .cloned()
                    .as_slice(),
            )
        }
        "copy-item" => {
            let paths: Vec<_> = call
                .arguments()
                .iter()
                .filter(|word| !word.text.starts_with('-'))
                .cloned()
                .collect();
            each(Effect::Write, paths.get(1..).unwrap_or_default())
        }
        _ => Vec::new(),
    }
}

pub(super) fn copying(call: &Call) -> Vec<Effect> {
    let program = call.program();
    let valued = match program {
        "rsync" | "scp" => "-e --exclude --include",
        "install" => "-t --target-directory -m --mode -o -g",
        _ => "-t --target-directory -S",
    };
    let arguments = Arguments::parse(call.arguments(), valued);
    let mut sources: Vec<_> = arguments
        .operands
        .iter()
        .map(|word| word.in_folder(&call.folder))
        .collect();
    let stated = arguments
        .values("-t --target-directory")
        .last()
        .map(|word| word.in_folder(&call.folder));
    let to = stated.or_else(|| {
        if sources.len() > 1 {
            sources.pop()
        } else {
            None
        }
    });
    let to = to.unwrap_or_else(|| Word::new(&call.folder));
    let mut effects = Vec::new();
    for mut from in sources {
        // A hard link is a second name through which the file can be written.
        let is_hard_link = program == "ln" && !arguments.has("-s --symbolic");
        if program == "mv" || is_hard_link || arguments.has("--remove-source-files") {
            effects.push(Effect::Alter(from.clone()));
        }
        if arguments.has("-T --no-target-directory")
            || (program == "rsync" && from.text.ends_with('/'))
        {
            from.text.push_str("/.");
            effects.extend(arguments.has("--delete").then(|| Effect::Alter(to.clone())));
        }
        effects.push(Effect::Copy {
            from,
            to: to.clone(),
        });
    }
    effects
}

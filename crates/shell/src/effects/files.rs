//! What the usual writers, movers and deleters do to which paths.

use super::effect::Effect;
use super::reserved::GPG_VALUED;
use crate::find;
use crate::script::Call;
use crate::word::Word;

pub fn effects(call: &Call) -> Vec<Effect> {
    // PowerShell, and some file systems, take a program's name in any letter case.
    let program = call.program().to_lowercase();
    if matches!(&*program, "cp" | "mv" | "install" | "ln" | "rsync" | "scp") {
        return copying(call);
    }
    let (effect, paths): (fn(Word) -> Effect, _) = match altered(&program, call) {
        Some(paths) => (Effect::Alter, paths),
        None => (Effect::Write, written(&program, call)),
    };
    let paths = paths.iter().filter(|path| !path.text.is_empty());
    paths
        .map(|path| effect(path.in_folder(&call.folder)))
        .collect()
}

/// The paths that a program changes with all that is below them, if it is such a program.
fn altered(program: &str, call: &Call) -> Option<Vec<Word>> {
    Some(match program {
        "rm" | "rmdir" | "unlink" | "shred" | "trash" => call.operands(),
        "chmod" if sets_executable_below(call) => call.operands(),
        "find" if call.has_word("-delete") => find::files(call),
        "remove-item" | "move-item" | "rename-item" | "del" => call.arguments().to_vec(),
        _ => return None,
    })
}

/// Of a file's permissions, only the executable bit is signed.
fn sets_executable_below(call: &Call) -> bool {
    let mut modes = call.arguments().iter().take(2);
    modes.any(|mode| mode.text.contains('x') || mode.text.parse::<u16>().is_ok())
        && call.parse("").has("-R --recursive")
}

/// The files that a program writes, or the folders that it writes into.
fn written(program: &str, call: &Call) -> Vec<Word> {
    const SED_SCRIPT: &str = "-e -f --expression --file";
    match program {
        "tee" | "sponge" | "touch" | "truncate" | "ed" | "ex" | "vi" | "vim" | "nvim" | "nano"
        | "emacs" | "dos2unix" | "unix2dos" | "mkfifo" | "chattr" | "chown" | "chgrp"
        | "rename" => call.parse("-r --reference").operands,
        "chmod" => call.operands(),
        "gzip" | "gunzip" | "bzip2" | "xz" if !call.parse("").has("-c --stdout -l -t") => {
            call.operands()
        }
        "prettier" | "markdownlint" | "shfmt" if call.parse("").has("-w --write --fix") => {
            call.operands()
        }
        "sed" | "gsed" => in_place(call, SED_SCRIPT, SED_SCRIPT, "-i -I --in-place"),
        "perl" | "ruby" => in_place(call, "-e -E -M -I", "-e -E", "-i"),
        "awk" | "gawk" if call.has_word("inplace") => in_place(call, "-i -f -v -F", "-f", "-i"),
        "yq" => in_place(call, "", "", "-i --inplace"),
        "sd" => call.parse("").operands_from(2).to_vec(),
        "dd" => {
            let words = call.arguments().iter();
            let files =
                words.filter_map(|word| Some(word.with_text(word.text.strip_prefix("of=")?)));
            files.collect()
        }
        "patch" if !call.has_word("--dry-run") => {
            let mut file = call.parse("-i -p -o -d --input --directory").operands;
            file.truncate(1);
            [file, outputs(call, "-o -d --directory")].concat()
        }
        "gpg" | "gpg2" | "sq" => call
            .parse(GPG_VALUED)
            .values("-o --output")
            .cloned()
            .collect(),
        "curl" | "sort" | "iconv" | "pandoc" => outputs(call, "-o --output --output-dir"),
        "wget" => outputs(call, "-O -P --output-document --directory-prefix"),
        "unzip" => outputs(call, "-d"),
        "tar" => unpacked_into(call),
        "set-content" | "add-content" | "clear-content" | "out-file" | "new-item"
        | "tee-object" => Vec::from_iter(cmdlet_path(call)),
        "copy-item" => cmdlet_operands(call).skip(1).collect(),
        _ => Vec::new(),
    }
}

/// The values of the options that say where to write.
fn outputs(call: &Call, options: &str) -> Vec<Word> {
    call.parse(options).values(options).cloned().collect()
}

/// The files of an editor that is given one of `flags`. Its first operand is its script, unless one of `scripts` gives that.
fn in_place(call: &Call, valued: &str, scripts: &str, flags: &str) -> Vec<Word> {
    let arguments = call.parse(valued);
    match (arguments.has(flags), arguments.has(scripts)) {
        (false, _) => Vec::new(),
        (true, false) => arguments.operands_from(1).to_vec(),
        (true, true) => arguments.operands,
    }
}

fn unpacked_into(tar: &Call) -> Vec<Word> {
    let arguments = tar.parse("-f -C");
    if !arguments.has("-x --extract") && !arguments.operand(0).starts_with('x') {
        return Vec::new();
    }
    let folders = outputs(tar, "-C --directory");
    if folders.is_empty() {
        vec![Word::new(".")]
    } else {
        folders
    }
}

/// PowerShell's parameters are words with a single dash, such as `-LiteralPath`.
fn cmdlet_path(call: &Call) -> Option<Word> {
    let mut pairs = call.arguments().windows(2);
    match pairs.find(|pair| pair[0].text.to_lowercase().ends_with("path")) {
        Some(pair) => Some(pair[1].clone()),
        None => cmdlet_operands(call).next(),
    }
}

fn cmdlet_operands(call: &Call) -> impl Iterator<Item = Word> {
    let words = call.arguments().iter();
    words.filter(|word| !word.text.starts_with('-')).cloned()
}

/// What `cp`, `mv` and their like do.
pub fn copying(call: &Call) -> Vec<Effect> {
    let program = call.program();
    let arguments = call.parse(match program {
        "rsync" | "scp" => "-e --exclude --include",
        "install" => "-t --target-directory -m --mode -o -g",
        _ => "-t --target-directory -S",
    });
    let stated = arguments.values("-t --target-directory").last();
    let (sources, to) = match (stated, &arguments.operands[..]) {
        (Some(to), sources) => (sources, to.in_folder(&call.folder)),
        (None, [sources @ .., to]) if !sources.is_empty() => (sources, to.in_folder(&call.folder)),
        (None, sources) => (sources, Word::new(&call.folder)),
    };
    // A hard link is a second name through which the file can be written.
    let is_hard_link = program == "ln" && !arguments.has("-s --symbolic");
    let alters_source = program == "mv" || is_hard_link || arguments.has("--remove-source-files");
    let mut effects = Vec::new();
    for source in sources {
        let mut from = source.in_folder(&call.folder);
        if alters_source {
            effects.push(Effect::Alter(from.clone()));
        }
        // These copy what is in the folder, and not the folder itself.
        if arguments.has("-T --no-target-directory")
            || (program == "rsync" && from.text.ends_with('/'))
        {
            from.text.push_str("/.");
            effects.extend(arguments.has("--delete").then(|| Effect::Alter(to.clone())));
        }
        let to = to.clone();
        effects.push(Effect::Copy { from, to });
    }
    effects
}

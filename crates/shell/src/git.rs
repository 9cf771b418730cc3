//! What a git command does to the work tree and to the hooks.

use super::effects::copying;
use super::{Arguments, Call, Effect, Word};

/// Git's own options that take a value.
pub const VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env";

pub fn effects(call: &Call, variables: &[(String, String)]) -> Vec<Effect> {
    let global = Arguments::parse_leading(call.arguments(), VALUED);
    let folder = global
        .values("-C")
        .fold(call.folder.clone(), |folder, next| {
            next.in_folder(&folder).text
        });
    let command = global.operand(0);
    let rest = global.operands_from(1);
    let arguments = Arguments::parse(
        rest,
        "-m --message -F --file -C -c -s --source -b -B --author --date",
    );
    let here = |word: &Word| word.in_folder(&folder);
    let checkout = |revision: &Word, paths: &[Word]| -> Vec<Effect> {
        paths
            .iter()
            .map(|path| Effect::Checkout {
                revision: revision.text.clone(),
                path: here(path),
            })
            .collect()
    };
    let names_hooks = |text: &str| text.to_lowercase().contains("core.hookspath");
    let skips = match command {
        "commit" | "merge" | "push" | "pull" | "am" | "rebase" => {
            let flags = Arguments::parse(rest, "-m --message -F --file -C -c");
            // Git takes any unambiguous start of an option's name.
            flags
                .options
                .iter()
                .any(|(name, _)| name.starts_with("--no-veri") && "--no-verify".starts_with(name))
                || (command == "commit" && flags.has("-n"))
                || global
                    .values("-c --config-env")
                    .any(|setting| names_hooks(&setting.text))
                || variables.iter().any(|(name, value)| match name.as_str() {
                    "HUSKY" | "LEFTHOOK" => matches!(value.as_str(), "0" | "false"),
                    "SKIP" | "LEFTHOOK_EXCLUDE" => value.contains("skill-patch"),
                    name => name.starts_with("GIT_CONFIG") && names_hooks(value),
                })
        }
        "config" => {
            let setting = arguments
                .operands
                .iter()
                .position(|word| names_hooks(&word.text));
            let unsets = arguments.has("--unset --unset-all") || arguments.operand(0) == "unset";
            setting.is_some_and(|at| unsets || at + 1 < arguments.operands.len())
        }
        "commit-tree" | "fast-import" => true,
        _ => false,
    };
    match command {
        _ if skips => vec![Effect::SkipHooks { folder }],
        "rm" if !arguments.has("-n --dry-run") => arguments
            .operands
            .iter()
            .map(|it| Effect::Alter(here(it)))
            .collect(),
        "mv" => copying(&Call {
            words: global.operands.clone(),
            folder,
        }),
        "restore" => arguments
            .values("-s --source")
            .last()
            .map_or_else(Vec::new, |source| checkout(source, &arguments.operands)),
        "checkout" if arguments.before_dashes != Some(0) => arguments
            .operands
            .split_first()
            .map_or_else(Vec::new, |(revision, paths)| checkout(revision, paths)),
        "clone" => arguments
            .operands_from(1)
            .last()
            .map(|to| Effect::Write(here(to)))
            .into_iter()
            .collect(),
        _ => Vec::new(),
    }
}

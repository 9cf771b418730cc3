//! What a git command does to the work tree and to the hooks.

use super::effect::Effect;
use super::files::copying;
use crate::arguments::Arguments;
use crate::script::Call;
use crate::word::Word;

/// Git's own options that take a value.
const GLOBAL_VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env";
/// Those of its commands.
const VALUED: &str = "-m --message -F --file -C -c -s --source -b -B --author --date";

pub fn effects(git: &Call, variables: &[(String, String)]) -> Vec<Effect> {
    let global = Arguments::parse_leading(git.arguments(), GLOBAL_VALUED);
    let folder = global
        .values("-C")
        .fold(git.folder.clone(), |folder, next| {
            next.in_folder(&folder).text
        });
    // The command, as if it were a program of its own.
    let words = global.operands.clone();
    let command = Call { words, folder };
    if skips_hooks(&global, &command, variables) {
        return vec![Effect::SkipHooks {
            folder: command.folder,
        }];
    }
    let arguments = command.parse(VALUED);
    let paths = arguments
        .operands
        .iter()
        .map(|path| path.in_folder(&command.folder));
    match global.operand(0) {
        "rm" if !arguments.has("-n --dry-run") => paths.map(Effect::Alter).collect(),
        "mv" => copying(&command),
        "restore" => checking_out(arguments.values("-s --source").last(), paths),
        "checkout" if arguments.before_dashes != Some(0) => {
            checking_out(arguments.operands.first(), paths.skip(1))
        }
        "clone" => Vec::from_iter(paths.skip(1).next_back().map(Effect::Write)),
        _ => Vec::new(),
    }
}

fn checking_out(revision: Option<&Word>, paths: impl Iterator<Item = Word>) -> Vec<Effect> {
    let effects = paths.filter_map(|path| {
        let revision = revision?.text.clone();
        Some(Effect::Checkout { revision, path })
    });
    effects.collect()
}

fn skips_hooks(global: &Arguments, command: &Call, variables: &[(String, String)]) -> bool {
    match global.operand(0) {
        name @ ("commit" | "merge" | "push" | "pull" | "am" | "rebase") => {
            // Here `-s` takes no value.
            let flags = command.parse("-m --message -F --file -C -c");
            flags.names().any(is_no_verify)
                || (name == "commit" && flags.has("-n"))
                || global
                    .values("-c --config-env")
                    .any(|setting| names_hooks(&setting.text))
                || variables
                    .iter()
                    .any(|(name, value)| turns_hooks_off(name, value))
        }
        "config" => moves_hooks(&command.parse(VALUED)),
        "commit-tree" | "fast-import" => true,
        _ => false,
    }
}

/// Git takes any unambiguous start of an option's name.
fn is_no_verify(option: &str) -> bool {
    option.starts_with("--no-veri") && "--no-verify".starts_with(option)
}

fn names_hooks(text: &str) -> bool {
    text.to_lowercase().contains("core.hookspath")
}

fn turns_hooks_off(variable: &str, value: &str) -> bool {
    match variable {
        "HUSKY" | "LEFTHOOK" => matches!(value, "0" | "false"),
        "SKIP" | "LEFTHOOK_EXCLUDE" => value.contains("skill-patch"),
        _ => variable.starts_with("GIT_CONFIG") && names_hooks(value),
    }
}

/// With no value after it, `git config core.hooksPath` only asks.
fn moves_hooks(config: &Arguments) -> bool {
    let setting = config
        .operands
        .iter()
        .position(|word| names_hooks(&word.text));
    let unsets = config.has("--unset --unset-all") || config.operand(0) == "unset";
    setting.is_some_and(|at| unsets || at + 1 < config.operands.len())
}

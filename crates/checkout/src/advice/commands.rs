//! The commands that help names, spelled so that they can be pasted into a shell.

use base::text::quote;
use format::{RepoPath, RepoPathBuf, SkillFolders, Unit};

/// The arguments that name a unit to `propose`.
pub fn selector(unit: &Unit) -> String {
    match unit {
        Unit::Policy => "--policy".to_owned(),
        Unit::Path(path) if could_be_skill(path) => {
            format!("--skill {}", quote(path))
        }
        Unit::Path(path) => format!("--file {}", quote(path)),
    }
}

/// The command with which the Owner makes a unit live as it stands.
pub fn sign_command(unit: &Unit) -> String {
    format!(
        "skill-patch sign {} --now --reason \"...\"",
        quote(&unit.to_string())
    )
}

/// The way out where no text is known to go back to.
pub fn put_in_place(unit: &Unit) -> String {
    let sign = sign_command(unit);
    format!("put the wanted text in place, and the Owner runs: {sign}")
}

/// `git` is the start of the command, as `Project::git` gives it.
pub fn restore_command(git: &str, source: &str, paths: &[RepoPathBuf]) -> String {
    let paths = quoted(paths);
    format!("{git} restore --source={source} --staged --worktree -- {paths}")
}

/// What can be done about files among protected ones that git ignores, and no proposal takes in.
pub fn ways_with_ignored(git: &str, paths: &[RepoPathBuf]) -> Vec<String> {
    // A client reads Markdown, so that is never litter.
    let flag = match paths.iter().any(|path| base::text::is_markdown(path)) {
        true => "--leave-out",
        false => "--ignore",
    };
    let flags = Vec::from_iter(paths.iter().map(|path| format!("{flag} {}", quote(path))));
    let mut help = vec![format!(
        "to keep it unsigned and uncommitted, have the policy pass over it: \
         skill-patch propose --policy {}",
        flags.join(" ")
    )];
    let add = format!("{git} add --force -- {}", quoted(paths));
    help.push(format!(
        "if it is no secret and should be signed, track it first: {add}"
    ));
    help
}

/// Paths as the words of a command. A character that cannot be typed back is matched by a wildcard.
pub fn quoted(paths: &[RepoPathBuf]) -> String {
    let words = paths.iter().map(|path| match path.require_plain() {
        Ok(()) => quote(path),
        Err(_) => quote(&path.replace('\\', "\\\\").replace(is_untypable, "*")),
    });
    words.collect::<Vec<_>>().join(" ")
}

fn is_untypable(letter: char) -> bool {
    letter.is_control() || letter == char::REPLACEMENT_CHARACTER
}

/// Those of every known client, whatever a policy says.
pub fn known_skill_folders() -> SkillFolders {
    SkillFolders::default().and_known()
}

/// Whether a path lies where skills do by custom. For a unit that does not exist yet, only that can tell.
pub fn could_be_skill(path: &RepoPath) -> bool {
    known_skill_folders().root_of(path).is_some() || path.parent().file_name() == "skills"
}

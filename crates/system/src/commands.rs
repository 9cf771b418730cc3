//! Spelling our commands so that they work for whoever reads them.

use std::env;
use std::path::PathBuf;

use base::text::quote;

use crate::platform::{program_file, spelled};

const NAME: &str = "skill-patch";
/// What stands before a command in a message.
const LEADS: [&str; 3] = [": ", "`", "&& "];

/// The folders on our own PATH. `npx` and its like add theirs for one command only.
pub fn lasting_path() -> Vec<PathBuf> {
    let mut folders = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    if env::var_os("npm_config_user_agent").is_some() {
        folders.retain(|folder| !folder.ends_with("node_modules/.bin"));
    }
    folders
}

/// A message in which each of our commands has its full path, unless the reader's PATH finds it,
/// and `--user` if this run has that.
pub fn for_reader(message: &str, path: impl FnOnce() -> Vec<PathBuf>) -> String {
    let mut message = message.to_owned();
    if !message.contains("skill-patch ") {
        return message;
    }
    let file = program_file(NAME);
    let is_found = path().iter().any(|folder| folder.join(&file).is_file());
    let own = env::current_exe().map(|own| own.with_file_name(file));
    let mut start = match own {
        Ok(program) if !is_found && program.is_file() => quote(&spelled(&program)),
        _ => NAME.to_owned(),
    };
    let mut options = env::args_os().take_while(|word| word != "--");
    if options.any(|word| word == "--user") && !message.contains(" --user") {
        start += " --user";
    }
    for lead in LEADS {
        message = message.replace(&format!("{lead}{NAME} "), &format!("{lead}{start} "));
    }
    message
}

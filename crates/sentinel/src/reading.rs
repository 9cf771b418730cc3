//! A shell command that reads a skill. In Codex that is how a skill loads.

use base::error::Result;
use format::clients::Client;
use shell::{Script, Word};

use super::command::Checker;
use super::{Answer, files};

/// These follow no instruction and print no file, or are how an unapproved one is looked into and mended.
const NOT_READERS: &str = "git skill-patch ls stat test [ cd echo printf mkdir rm mv unlink wc";

/// Denies a command that names an unapproved file. Claude Code's model is warned afterwards instead.
pub fn check(checker: &Checker, script: &Script) -> Result<Answer> {
    let event = checker.locator.event;
    if event.client == Client::Claude {
        return Ok(Answer::Silent);
    }
    let mut words: Vec<Word> = script.read.clone();
    for call in &script.calls {
        if !NOT_READERS.split(' ').any(|it| it == call.program()) {
            words.extend(call.words.iter().map(|it| it.in_folder(&call.folder)));
        }
    }
    let mut paths = std::collections::BTreeSet::new();
    for word in &words {
        paths.extend(checker.paths(word)?.into_iter().filter(|it| it.exists()));
    }
    files::taking_in(&checker.locator, paths)
}

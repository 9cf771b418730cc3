//! The sandbox on macOS. Seatbelt can deny and cannot substitute, so the command sees the disk.
//!
//! No test has run this on macOS. Only the text of the profile is tested.

use std::path::Path;
use std::process::Command;

use base::error::Result;

use crate::unix::cover::{Cover, Covers, folders_above};
use crate::unix::files::rewrite;
use crate::unix::session::Session;

/// The command that starts a sandbox, and in it the words that are added.
pub fn command(session: &Session, covers: &Covers) -> Result<Command> {
    let file = session.file("profile.sb");
    rewrite(&file, profile(covers, &session.folder).as_bytes(), false)?;
    let mut command = Command::new("/usr/bin/sandbox-exec");
    command.arg("-f").arg(file);
    Ok(command)
}

/// The last rule that matches a path decides, and a folder comes before what lies in it.
fn profile(covers: &Covers, session: &Path) -> String {
    let mut rules = vec!["(version 1)".to_owned(), "(allow default)".to_owned()];
    // With this, the command could type into the user's own shell.
    rules.push("(deny file-ioctl (ioctl-command TIOCSTI))".to_owned());
    rules.push("(deny signal)".to_owned());
    rules.push("(allow signal (target same-sandbox))".to_owned());
    for folder in folders_above(covers) {
        let folder = string(folder);
        rules.push(format!("(deny file-write-unlink (literal {folder}))"));
    }
    for (path, cover) in covers {
        let all = format!("(subpath {})", string(path));
        match cover {
            Cover::Open => rules.push(format!("(allow file-write* {all})")),
            Cover::Hidden | Cover::Secret(_) => {
                rules.push(format!("(deny file-read* file-write* file-link {all})"));
                rules.push(format!(
                    "(deny network-outbound (remote unix-socket {all}))"
                ));
            }
            Cover::Text | Cover::ReadOnly | Cover::Copy(_) | Cover::Ours(_) => {
                rules.push(format!("(deny file-write* file-link {all})"));
            }
        }
    }
    for cover in covers.values() {
        if let Cover::Secret(own) = cover
            && own.starts_with(session)
        {
            rules.push(format!(
                "(allow file-write* file-link (subpath {}))",
                string(own)
            ));
        }
    }
    rules.join("\n") + "\n"
}

fn string(path: &Path) -> String {
    let text = path.to_string_lossy();
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_profile_denies_text_and_keys_and_opens_the_drafted_skill() {
        let covers = Covers::from([
            ("/p/skills".into(), Cover::Text),
            ("/p/skills/new".into(), Cover::Open),
            ("/u/.gnupg".into(), Cover::Secret("/s/gnupg".into())),
            ("/s".into(), Cover::Ours("/s".into())),
        ]);
        let expected = r#"(version 1)
(allow default)
(deny file-ioctl (ioctl-command TIOCSTI))
(deny signal)
(allow signal (target same-sandbox))
(deny file-write-unlink (literal "/p"))
(deny file-write-unlink (literal "/u"))
(deny file-write* file-link (subpath "/p/skills"))
(allow file-write* (subpath "/p/skills/new"))
(deny file-write* file-link (subpath "/s"))
(deny file-read* file-write* file-link (subpath "/u/.gnupg"))
(deny network-outbound (remote unix-socket (subpath "/u/.gnupg")))
(allow file-write* file-link (subpath "/s/gnupg"))
"#;
        assert_eq!(profile(&covers, "/s".as_ref()), expected);
    }

    #[test]
    fn a_folders_name_cannot_add_a_rule() {
        let name = r#"/a\"))(allow default)"#;
        assert_eq!(string(name.as_ref()), r#""/a\\\"))(allow default)""#);
    }
}

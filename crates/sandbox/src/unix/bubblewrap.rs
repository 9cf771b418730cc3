//! The sandbox on Linux: namespaces in which nothing can be mounted or unmounted.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use base::error::{Error, Result};
use base::text::quote;
use rustix::process::getuid;

use crate::unix::cover::Cover;
use crate::unix::files::{is_folder, make_folder, on_path, rewrite};
use crate::unix::session::Session;

/// The file that takes what bubblewrap itself says.
pub const COMPLAINTS: &str = "complaints";

const NAMESPACES: &str = "--unshare-user --unshare-pid --die-with-parent --cap-drop ALL";
/// Root needs these to write its own read-only files, and to start a sandbox in this one.
const FOR_ROOT: &str = "--cap-add CAP_DAC_OVERRIDE --cap-add CAP_SETFCAP";

/// Bubblewrap passes no signal on, and would die of one that is meant for the command.
const OUTER: &str = r#"trap '' HUP INT QUIT TERM; exec "$@" 8>&2 2>"$0/complaints" 9<"$0/filter""#;
const INNER: &str = r#"exec "$@" 2>&8 8>&-"#;

/// The command that starts a sandbox, and in it the words that are added.
pub fn command(session: &Session) -> Result<Command> {
    let Some(program) = on_path("bwrap").into_iter().next() else {
        let help = "install it; on Debian or Ubuntu: sudo apt-get install bubblewrap";
        return Err(Error::refused("bubblewrap is not installed").help(help));
    };
    rewrite(&session.file("filter"), &filter(), false)?;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", OUTER]).arg(&session.folder);
    command.arg(program).args(NAMESPACES.split(' '));
    if getuid().is_root() {
        command.args(FOR_ROOT.split(' '));
    }
    // Its first process stays where it starts. In /proc, that folder would lead under a later cover.
    command.args("--dev-bind / / --proc /proc --chdir / --seccomp 9 --".split(' '));
    command.args(["/bin/sh", "-c", INNER, "sh"]);
    Ok(command)
}

/// A seccomp program that refuses TIOCSTI and TIOCLINUX. With those, the command could type into
/// the user's own shell, outside.
fn filter() -> Vec<u8> {
    const LOAD: u16 = 0x20;
    const IF_EQUAL: u16 = 0x15;
    const RETURN: u16 = 0x06;
    // The number of `ioctl`, for each kind of program that this processor runs.
    let numbers: &[u32] = match std::env::consts::ARCH {
        "x86_64" => &[16, 54, 0x4000_0202],
        _ => &[29, 54],
    };
    let mut program = vec![(LOAD, 0, 0, 0)];
    let later = (1..=numbers.len() as u8).rev();
    program.extend(
        numbers
            .iter()
            .zip(later)
            .map(|(call, skip)| (IF_EQUAL, skip, 0, *call)),
    );
    let (allow, refuse) = ((RETURN, 0, 0, 0x7fff_0000), (RETURN, 0, 0, 0x0005_0001));
    let second_argument = (LOAD, 0, 0, 24);
    let (typing, console) = ((IF_EQUAL, 2, 0, 0x5412), (IF_EQUAL, 1, 0, 0x541c));
    program.extend([allow, second_argument, typing, console, allow, refuse]);
    let encoded = program
        .into_iter()
        .map(|(code, yes, no, value): (u16, u8, u8, u32)| {
            [&code.to_ne_bytes()[..], &[yes, no], &value.to_ne_bytes()].concat()
        });
    encoded.flatten().collect()
}

/// Writes a `git` that can change nothing but the repository's own folder, and reaches no key.
///
/// The command can write git's settings, and those can name a program. So while it runs, this is
/// the only git that we run outside.
pub fn confine_git(session: &Session, folder: &Path) -> Result<()> {
    let mut words = vec![session.file("tools/bwrap").into_os_string()];
    let options = "--new-session --ro-bind / / --dev /dev --proc /proc";
    words.extend(
        NAMESPACES
            .split(' ')
            .chain(options.split(' '))
            .map(OsString::from),
    );
    let mut add = |option: &str, paths: &[&Path]| {
        words.push(option.into());
        words.extend(paths.iter().map(OsString::from));
    };
    let viewed = session.spec.viewed.iter();
    let worked_in = viewed.filter(|viewed| viewed.is_worked_in);
    let repositories = Vec::from_iter(worked_in.map(|viewed| viewed.site().common_dir()));
    for repository in &repositories {
        add("--bind-try", &[repository, repository]);
    }
    for (path, cover) in session.spec.fixed.iter().filter(|(path, _)| path.exists()) {
        match cover {
            Cover::Hidden | Cover::Secret(_) if is_folder(path) => add("--tmpfs", &[path]),
            Cover::Hidden | Cover::Secret(_) => add("--ro-bind", &["/dev/null".as_ref(), path]),
            _ if !path.is_symlink() && repositories.iter().any(|own| path.starts_with(own)) => {
                add("--ro-bind", &[path, path]);
            }
            _ => {}
        }
    }
    words.push(session.file("tools/git").into_os_string());
    let line = Vec::from_iter(words.iter().map(|word| quote(&word.to_string_lossy()))).join(" ");
    make_folder(folder)?;
    let script = format!("#!/bin/sh\nexec {line} \"$@\"\n");
    rewrite(&folder.join("git"), script.as_bytes(), true)
}

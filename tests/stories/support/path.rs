//! The PATH that stories run with.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// A copy of one of our programs would stand in for the one under test, and a `claude` would run unisolated.
fn is_foreign(name: &OsString) -> bool {
    name == "claude" || name.to_string_lossy().starts_with("skill-")
}

/// The programs under test, then `outer`. A folder with a foreign program gives way to links, in `scratch`, to its others.
pub fn private(outer: &str, scratch: &Path) -> String {
    let cleaned = |(index, folder): (usize, PathBuf)| {
        let names: Vec<_> = folder
            .read_dir()
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().file_name())
            .collect();
        if !names.iter().any(is_foreign) {
            return folder;
        }
        let links = scratch.join(index.to_string());
        std::fs::create_dir_all(&links).unwrap();
        for name in names.iter().filter(|name| !is_foreign(name)) {
            std::os::unix::fs::symlink(folder.join(name), links.join(name)).unwrap();
        }
        links
    };
    let folders = std::env::split_paths(outer).enumerate().map(cleaned);
    std::env::join_paths(std::iter::once(super::programs().to_owned()).chain(folders))
        .unwrap()
        .into_string()
        .unwrap()
}

/// Faketime cannot move the clock of a static program, as a packed hook is. It can move that of an
/// emulator which runs the same file. So the prelude's `faketime` puts these scripts first on PATH.
pub fn emulate_hooks(folder: &Path) {
    std::fs::create_dir_all(folder).unwrap();
    for hook in ["skill-patch-sentinel", "skill-patch-git-hook"] {
        let (script, program) = (folder.join(hook), super::programs().join(hook));
        let (processor, program) = (std::env::consts::ARCH, program.display());
        let text = format!("#!/bin/sh\nexec qemu-{processor} '{program}' \"$@\"\n");
        std::fs::write(&script, text).unwrap();
        system::platform::set_mode(&script, 0o755).unwrap();
    }
}

#[test]
fn a_story_finds_the_machines_tools_but_no_installed_copy_and_no_claude() {
    let mut world = super::World::empty();
    world.ok(
        "mkdir ../bin; cd ../bin; for p in skill-patch-git-hook claude tool; do echo echo $p > $p; chmod +x $p; done",
    );
    let outer = format!(
        "{}/bin:{}",
        world.home().display(),
        std::env::var("PATH").unwrap()
    );
    world.set("PATH", &private(&outer, &world.home().join("links")));
    assert_eq!(world.ok("tool").out, "tool\n");
    assert_eq!(
        world
            .run("PATH=${PATH#*:}; command -v skill-patch-git-hook || command -v claude")
            .out,
        ""
    );
}

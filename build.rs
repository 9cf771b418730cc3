//! Links a release build on Linux so that the hooks start fast, and no program needs gpgme installed.
//!
//! Rust's own `+crt-static` cannot do this. It holds for a whole build and not for one program,
//! and a package cannot ask `cargo install` for it. So the linker is handed small scripts, each in
//! the name of a shared library, which lead it to the archives instead.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The name by which a library is linked, and the archives that take its place.
type Library = (&'static str, &'static [&'static str]);

/// These go into every program that uses them. An archive does not name what it needs, as a
/// shared library does, so that is listed too.
const SMALL_LIBRARIES: [Library; 5] = [
    ("z", &["libz.a"]),
    ("gcc_s", &["libgcc_eh.a", "libgcc.a"]),
    ("gpgme", &["libgpgme.a", "libassuan.a", "libgpg-error.a"]),
    ("assuan", &["libassuan.a", "libgpg-error.a"]),
    ("gpg-error", &["libgpg-error.a"]),
];

/// This goes only into the sentinel, whose ordinary call is little more than its start.
const C_LIBRARY: [Library; 2] = [
    ("c", &["libc.a", "libgcc_eh.a", "libgcc.a"]),
    ("m", &["libm.a"]),
];

/// Given one shared library, even an unused one, lld writes a static program that crashes as it
/// starts. A sentinel that crashes guards nothing, so this linker script fails the build instead.
const NOTHING_SHARED: &str = r#"ASSERT(!DEFINED(_DYNAMIC),
    "the sentinel cannot be linked statically here: build with SKILL_PATCH_LINK_SHARED=1");"#;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=SKILL_PATCH_LINK_SHARED");
    let is_native_linux =
        variable("TARGET").ends_with("linux-gnu") && variable("TARGET") == variable("HOST");
    let is_shared = !variable("SKILL_PATCH_LINK_SHARED").is_empty();
    if !is_native_linux || variable("PROFILE") != "release" || is_shared {
        return Ok(());
    }
    let out = PathBuf::from(variable("OUT_DIR"));
    // A fixed address saves the relocations at each start. A random one would guard against nobody,
    // since whoever writes the sentinel's input can already run any command as the user. The other
    // programs also run on servers, and keep their random address.
    for_sentinel("-no-pie");
    let Some(search) = redirect(&SMALL_LIBRARIES, &out.join("small"))? else {
        return Ok(());
    };
    println!("cargo::rustc-link-arg={search}");
    // Before version 2.34, glibc came as several shared libraries.
    let is_one_library = find("libpthread.so").is_none();
    if is_one_library && let Some(search) = redirect(&C_LIBRARY, &out.join("c"))? {
        let check = out.join("nothing-shared.ld");
        fs::write(&check, NOTHING_SHARED)?;
        for_sentinel(&check.to_string_lossy());
        for_sentinel(&search);
        for_sentinel("-static");
    }
    Ok(())
}

/// A variable that is not set is empty.
fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn for_sentinel(argument: &str) {
    println!("cargo::rustc-link-arg-bin=skill-patch-sentinel={argument}");
}

/// Writes a linker script in the name of each library, and returns the argument by which the linker
/// finds those first. `None` where the system lacks one of the archives.
fn redirect(libraries: &[Library], folder: &Path) -> io::Result<Option<String>> {
    fs::create_dir_all(folder)?;
    for (name, archives) in libraries {
        let found: Option<Vec<_>> = archives.iter().map(|archive| find(archive)).collect();
        let Some(paths) = found else {
            return Ok(None);
        };
        for path in &paths {
            println!("cargo::rerun-if-changed={path}");
        }
        let script = format!("GROUP(\"{}\")\n", paths.join("\" \""));
        fs::write(folder.join(format!("lib{name}.a")), script)?;
    }
    Ok(Some(format!("-L{}", folder.display())))
}

/// The path of a library, if the C compiler knows one. Otherwise it prints only the name.
fn find(archive: &str) -> Option<String> {
    let question = format!("-print-file-name={archive}");
    let printed = Command::new("cc").arg(question).output().ok()?.stdout;
    let path = String::from_utf8(printed).ok()?.trim().to_owned();
    Path::new(&path).is_absolute().then_some(path)
}

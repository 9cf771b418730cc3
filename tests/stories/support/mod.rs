//! A private world: a home, a keyring, and a repository with two skills.

pub mod client;
mod events;
mod path;
pub mod pipelines;
pub mod runbooks;
pub mod server;
mod terminal;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

pub use events::Reply;
use regex::Regex;
use serde_json::Value;

pub const DEMO: &str = ".claude/skills/demo/SKILL.md";

/// Shell functions for the steps that most stories share.
const PRELUDE: &str = include_str!("prelude.sh");

pub struct World {
    home: tempfile::TempDir,
    /// The same, with no link in its path.
    real_home: PathBuf,
    pub root: PathBuf,
    pub variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Run {
    script: String,
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// The folder that `SKILL_PATCH_PROGRAMS` names, or else that of the programs which cargo has built.
pub fn programs() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let built = Path::new(env!("CARGO_BIN_EXE_skill-patch")).with_file_name("");
        let named = std::env::var_os("SKILL_PATCH_PROGRAMS").map(PathBuf::from);
        named.unwrap_or(built).canonicalize().unwrap()
    });
    &FOLDER
}

pub fn source() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

impl World {
    /// No key, and an empty repository.
    pub fn empty() -> Self {
        let home = tempfile::Builder::new()
            .prefix("sp")
            .tempdir_in("/tmp")
            .unwrap();
        let real_home = home.path().canonicalize().unwrap();
        let root = real_home.join("project");
        let path = path::private(&std::env::var("PATH").unwrap(), &home.path().join(".path"));
        let world = Self {
            home,
            real_home,
            root,
            variables: vec![("PATH".to_owned(), path)],
        };
        world.write("../prelude", PRELUDE);
        if std::env::var_os("SKILL_PATCH_PROGRAMS").is_some() && cfg!(target_os = "linux") {
            path::emulate_hooks(&world.home().join(".emulated"));
        }
        world.write(
            "../.gitconfig",
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
        );
        world.ok("mkdir ../tmp; git init -q");
        world
    }

    /// The Owner's key and two skills, with nothing set up or committed.
    pub fn fresh() -> Self {
        let world = Self::empty();
        world.ok("key owner; skill .claude/skills/demo; skill .claude/skills/other; echo hello > README.md");
        world
    }

    pub fn new() -> Self {
        Self::with("")
    }

    /// A signed root, in a commit that is tagged `root`. It covers whatever `before_root` writes.
    ///
    /// That script finds the files of a first `init`, and a second one signs what it leaves. It can
    /// give the second one flags, as in `INIT='--accept bidi'`.
    pub fn with(before_root: &str) -> Self {
        let world = Self::fresh();
        let again = match before_root {
            "" => "",
            _ => "skill-patch init $INIT",
        };
        world.ok(&format!(
            "skill-patch init\n{before_root}\n{again}\ngit add -A; git commit -qm Root; git tag root"
        ));
        world
    }

    pub fn home(&self) -> &Path {
        &self.real_home
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.retain(|(known, _)| known != name);
        self.variables.push((name.to_owned(), value.to_owned()));
    }

    /// Its bubblewrap fails as it does in a container.
    pub fn without_sandbox(mut self) -> Self {
        let script =
            "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n";
        self.write("../refusing/bwrap", script);
        let path = self.ok("chmod +x ~/refusing/bwrap; printf %s \"$HOME/refusing:$PATH\"");
        self.set("PATH", &path.out);
        self
    }

    pub fn command(&self, script: &str) -> Command {
        assert!(
            !has_a_check_that_cannot_fail(script),
            "`set -e` ignores `! command`, so write `not command`: {script}"
        );
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!(". \"$HOME/prelude\"\n{script}")])
            .current_dir(&self.root)
            .env_clear();
        shell
            .env("HOME", self.home())
            .env("TMPDIR", self.home().join("tmp"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        shell
            .envs(self.variables.clone())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        shell
    }

    pub fn feed(&self, script: &str, input: &[u8]) -> Run {
        let mut child = self.command(script).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let [out, err] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Run {
            script: script.to_owned(),
            code: output.status.code().unwrap_or(-1),
            out,
            err,
        }
    }

    pub fn run(&self, script: &str) -> Run {
        self.feed(script, b"")
    }

    #[track_caller]
    pub fn ok(&self, script: &str) -> Run {
        self.run(script).exits(0)
    }

    /// A refusal that gives a next step and changes no file.
    #[track_caller]
    pub fn refuses(&self, script: &str, code: i32) -> Run {
        let before = self.files();
        let run = self.run(script).exits(code).says("help: ");
        assert_eq!(self.files(), before, "{run:#?}");
        run
    }

    pub fn files(&self) -> String {
        self.ok("find . -name .git -prune -o -type f -exec cksum {} + | sort")
            .out
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn change(&self, path: &str, change: impl FnOnce(&mut Value)) {
        let mut json = self.json(path);
        change(&mut json);
        self.write(path, json.to_string());
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    pub fn events(&self, action: &str) -> Vec<Value> {
        let all = self.ok("skill-patch log --json").json();
        all.as_array()
            .unwrap()
            .iter()
            .filter(|event| event["action"] == action)
            .cloned()
            .collect()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let mut stop = Command::new("gpgconf");
        let _ = stop
            .args(["--kill", "all"])
            .env("GNUPGHOME", self.home.path().join(".gnupg"))
            .output();
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(
            self.code == code,
            "wanted exit {code}, got {}\n$ {}\n{}{}",
            self.code,
            self.script,
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.all().contains(text),
            "wanted {text:?}\n$ {}\n{}",
            self.script,
            self.all()
        );
        self
    }

    #[track_caller]
    pub fn never(self, text: &str) -> Self {
        assert!(
            !self.all().contains(text),
            "did not want {text:?}\n$ {}\n{}",
            self.script,
            self.all()
        );
        self
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.out, self.err)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:#?}"))
    }
}

/// Whether a command that starts with `!` is followed by another, so that nothing sees it fail.
fn has_a_check_that_cannot_fail(script: &str) -> bool {
    static NEGATED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:^|[;\n])\s*! [^;\n]*[;\n]\s*[^\s}]").unwrap());
    NEGATED.is_match(script)
}

#[test]
fn a_story_cannot_hold_a_check_that_the_shell_ignores() {
    for ignored in ["! grep Bad f; ls", "ls\n  ! test -e f\n  ls"] {
        assert!(has_a_check_that_cannot_fail(ignored), "{ignored}");
    }
    for heeded in ["ls; ! grep Bad f\n", "not grep Bad f; ls", "[ ! -e f ]; ls"] {
        assert!(!has_a_check_that_cannot_fail(heeded), "{heeded}");
    }
}

/// The command on the line that starts with `lead`.
#[track_caller]
pub fn command_after<'a>(text: &'a str, lead: &str) -> &'a str {
    text.split_once(lead)
        .unwrap_or_else(|| panic!("no {lead:?} in {text}"))
        .1
        .lines()
        .next()
        .unwrap()
}

/// For a story that this machine cannot run, such as one that needs root. It says so past the
/// test runner's capture.
pub fn skipped(why: &str) {
    let thread = std::thread::current();
    let story = thread.name().unwrap_or_default();
    let _ = writeln!(std::io::stderr(), "SKIPPED {story}: {why}");
}

/// For a story that lacks a program which `tests/run.sh` installs. Under `.ci/run` it fails.
#[track_caller]
pub fn lacks(program: &str) {
    let why = format!("it needs {program}");
    let is_required = std::env::var_os("SKILL_PATCH_REQUIRE_TOOLS").is_some();
    assert!(!is_required, "{why}, which tests/run.sh did not install");
    skipped(&why);
}

/// Whether strace can kill a program at a chosen system call. If not, the story is skipped.
pub fn can_trace() -> bool {
    let code = World::empty().run("strace -o /dev/null true").code;
    match code {
        0 => {}
        127 => lacks("strace"),
        _ => skipped("this machine does not let strace run"),
    }
    code == 0
}

/// Whether a story may mount, in a namespace of its own. If not, it is skipped.
pub fn can_mount() -> bool {
    let can = World::empty().run("unshare -rm mount -t tmpfs none .").code == 0;
    if !can {
        skipped("namespaces are unavailable, so nothing can be mounted");
    }
    can
}

/// Whether bubblewrap can start a sandbox. If not, the story is skipped.
pub fn can_sandbox() -> bool {
    let sandbox = "bwrap --unshare-user --unshare-pid --dev-bind / / --proc /proc true";
    let code = World::empty().run(sandbox).code;
    match code {
        0 => {}
        127 if cfg!(target_os = "linux") => lacks("bubblewrap"),
        _ => skipped("no sandbox can start on this machine"),
    }
    code == 0
}

/// Runs the command by which `init` or `uninstall` says that the Owner signs its proposal.
#[track_caller]
pub fn signs_as_told(world: &World, said: &str) {
    let words = command_after(said, "the Owner runs: skill-patch ");
    let id = words.split(' ').nth(1).unwrap();
    world.ok(&format!("skill-patch {words} --confirm 'I have read {id}'"));
}

/// The last script of a job, in one of the templates for GitHub or GitLab.
pub fn last_step(file: &str, job: &str) -> String {
    let text = std::fs::read_to_string(source().join(file)).unwrap();
    let template: Value = serde_saphyr::from_str(&text).unwrap();
    let last = match template["jobs"][job]["steps"].as_array() {
        Some(steps) => &steps.last().unwrap()["run"],
        None => {
            let scripts = template[format!("skill-patch-{job}")]["script"].as_array();
            scripts.unwrap().last().unwrap()
        }
    };
    last.as_str().unwrap().to_owned()
}

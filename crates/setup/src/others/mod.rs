//! Our hooks in the clients other than Claude Code: where each keeps them, and what switches them off.

mod texts;

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::{limits, text};
use checkout::home;
use format::clients::Client;
use format::{OnError, RepoPath};
use gate::Layout;
use git::Site;
use serde_json::Value;
use system::disk;

use super::blocks::text_of;
use super::hook_lists::{self, PROGRAM};
use super::settings::{self, Settings};

/// How one client is told to run the sentinel.
pub struct Registration {
    pub client: Client,
    /// From the top of a repository. It is committed, so that it reaches teammates.
    pub file: &'static str,
    /// From the home folder, for a person's own skills.
    pub home_file: &'static str,
    /// The client's other files that can switch its hooks off.
    switchboards: &'static [&'static str],
    /// What the user must do before the client runs any hook.
    pub caveat: Option<&'static str>,
}

pub static ALL: [Registration; 5] = [
    Registration {
        client: Client::Codex,
        file: ".codex/hooks.json",
        home_file: ".codex/hooks.json",
        switchboards: &[".codex/config.toml"],
        caveat: Some(
            "Codex silently skips the hooks until you trust the project and approve each in /hooks",
        ),
    },
    Registration {
        client: Client::Gemini,
        file: ".gemini/settings.json",
        home_file: ".gemini/settings.json",
        switchboards: &[],
        caveat: Some(
            "Gemini CLI runs the hooks only in a trusted folder, and when it is started at the top",
        ),
    },
    Registration {
        client: Client::Copilot,
        file: ".github/hooks/skill-patch.json",
        home_file: ".copilot/hooks/skill-patch.json",
        switchboards: &[
            ".github/copilot/settings.json",
            ".github/copilot/settings.local.json",
            ".copilot/settings.json",
            ".copilot/config.json",
        ],
        caveat: Some("Copilot CLI silently skips the hooks until you trust the folder"),
    },
    Registration {
        client: Client::OpenCode,
        file: ".opencode/plugins/skill-patch.js",
        home_file: ".config/opencode/plugins/skill-patch.js",
        switchboards: &[],
        caveat: None,
    },
    Registration {
        client: Client::Cursor,
        file: ".cursor/hooks.json",
        home_file: ".cursor/hooks.json",
        switchboards: &[],
        caveat: None,
    },
];

/// The settings of these clients that decide whether hooks run, with the value that lets them.
const SWITCHES: [(&str, bool); 6] = [
    ("/disableAllHooks", false),
    ("/hooksConfig/enabled", true),
    ("/hooks/enabled", true),
    ("/tools/enableHooks", true),
    ("/features/hooks", true),
    ("/features/codex_hooks", true),
];
/// Those that say which hooks or folders are trusted, or how the file is to be read.
const OTHER_STEERING: [&str; 6] = [
    "/version",
    "/hooksConfig/disabled",
    "/hooks/disabled",
    "/hooks/state",
    "/projects",
    "/trustedFolders",
];

/// One registration, in one file.
pub struct Hooks {
    pub registration: &'static Registration,
    pub path: PathBuf,
    /// The top of the repository, or the home folder.
    base: PathBuf,
    is_in_home: bool,
}

pub fn in_repository(site: &Site) -> Vec<Hooks> {
    ALL.iter().map(|it| it.at(&site.root, false)).collect()
}

pub fn in_home() -> Vec<Hooks> {
    let each = |home: PathBuf| ALL.iter().map(move |it| it.at(&home, true));
    home::folder().into_iter().flat_map(each).collect()
}

impl Registration {
    fn at(&'static self, base: &Path, is_in_home: bool) -> Hooks {
        Hooks {
            registration: self,
            path: base.join(if is_in_home {
                self.home_file
            } else {
                self.file
            }),
            base: base.to_owned(),
            is_in_home,
        }
    }

    /// The client whose hooks a file holds or steers, by the file's path in lower case.
    pub fn steered_by(path: &str) -> Option<&'static Self> {
        let is_it = |file: &&str| path.strip_suffix(file).is_some_and(|it| it.ends_with('/'));
        let steers = |it: &&Self| {
            [it.file, it.home_file]
                .iter()
                .chain(it.switchboards)
                .any(is_it)
        };
        ALL.iter().find(steers)
    }
}

impl Hooks {
    pub fn client(&self) -> Client {
        self.registration.client
    }

    pub fn is_present(&self) -> bool {
        text_of(&self.path).contains(PROGRAM)
    }

    /// In a repository, a client's hooks go with its own folder of skills. In the home folder they
    /// are for the clients that are in use.
    pub fn is_wanted(&self, layout: &Layout) -> bool {
        let is_called_for = if self.is_in_home {
            let own = self
                .registration
                .home_file
                .trim_end_matches("/plugins/skill-patch.js");
            let own = own
                .split('/')
                .take(1 + usize::from(own.starts_with(".config")));
            self.base.join(PathBuf::from_iter(own)).is_dir()
        } else {
            let own = self.client().places().skills.first();
            own.is_some_and(|it| layout.skill_folders.root_of(RepoPath::new(it)).is_some())
        };
        is_called_for || self.is_present()
    }

    /// A committed file cannot name this machine's folder, so there git's settings do.
    fn programs(&self) -> Option<String> {
        self.is_in_home.then(super::programs::folder)
    }

    /// Returns whether it wrote.
    pub fn register(&self, on_error: OnError) -> Result<bool> {
        if self.is_whole(on_error)? {
            return Ok(false);
        }
        let text = match self.client() {
            Client::OpenCode => texts::plugin(on_error, self.programs()),
            client => {
                let wanted = texts::hooks(client, on_error, self.programs());
                let mut found = load(&self.path)?;
                if let Some(version) = wanted.get("version") {
                    found.entry("version").or_insert(version.clone());
                }
                hook_lists::replace(&mut found, &wanted);
                format!("{:#}\n", Value::Object(found))
            }
        };
        disk::replace(&self.path, text.as_bytes(), 0o666).map(|()| true)
    }

    pub fn is_whole(&self, on_error: OnError) -> Result<bool> {
        Ok(match self.client() {
            Client::OpenCode => {
                let wanted = texts::plugin(on_error, self.programs());
                text_of(&self.path).lines().eq(wanted.lines())
            }
            client => {
                let wanted = texts::hooks(client, on_error, self.programs());
                hook_lists::holds_exactly(&load(&self.path)?, &wanted)
            }
        })
    }

    /// Returns whether there was anything to remove.
    pub fn unregister(&self) -> Result<bool> {
        if !self.is_present() {
            return Ok(false);
        }
        let mut rest = Settings::new();
        if self.client() != Client::OpenCode {
            rest = load(&self.path)?;
            hook_lists::remove(&mut rest, PROGRAM);
        }
        if self.path.is_symlink() || rest.keys().any(|key| key != "version") {
            let text = format!("{:#}\n", Value::Object(rest));
            return disk::replace(&self.path, text.as_bytes(), 0o666).map(|()| true);
        }
        let removed = std::fs::remove_file(&self.path);
        removed.map_err(|error| disk::failed("remove", &self.path, &error))?;
        let mut folders = self
            .path
            .ancestors()
            .skip(1)
            .take_while(|it| *it != self.base);
        let _ = folders.try_for_each(std::fs::remove_dir);
        Ok(true)
    }

    /// Refuses settings under which the client runs no hook.
    pub fn require_switched_on(&self) -> Result<()> {
        let others = self
            .registration
            .switchboards
            .iter()
            .map(|it| self.base.join(it));
        for path in others.chain([self.path.clone()]) {
            let found = Value::Object(load(&path).unwrap_or_default());
            let is_off =
                |(key, on): &&(&str, bool)| found.pointer(key).is_some_and(|it| *it == !on);
            if let Some((key, _)) = SWITCHES.iter().find(is_off) {
                let message = format!(
                    "{} switches hooks off, with {}",
                    path.display(),
                    dotted(key)
                );
                return Err(Error::input(message).help("remove that setting"));
            }
        }
        Ok(())
    }

    /// The shell command that is registered for the start of a session, if the client has such.
    pub fn first_command(&self) -> Option<String> {
        let found = load(&self.path).ok()?;
        let mut hooks = hook_lists::ours(&found).into_iter();
        let (.., hook) = hooks.find(|(event, ..)| event.eq_ignore_ascii_case("SessionStart"))?;
        hook_lists::command_of(hook).map(str::to_owned)
    }
}

fn dotted(pointer: &str) -> String {
    pointer.trim_start_matches('/').replace('/', ".")
}

fn parse(path: &Path, bytes: &[u8]) -> Result<Settings> {
    if path.extension().is_some_and(|it| it == "toml") {
        let unreadable = |error: toml::de::Error| Error::input(error.message());
        return toml::from_str(text::decode(bytes)?).map_err(unreadable);
    }
    let found = settings::parse_object(bytes)?;
    if found.get("hooks").is_some_and(|it| !it.is_object()) {
        return Err(Error::input("`hooks` must be an object"));
    }
    Ok(found)
}

fn load(path: &Path) -> Result<Settings> {
    let bytes = disk::read_if_there(path, limits::SMALL_FILE_BYTES)?.unwrap_or_default();
    parse(path, &bytes).map_err(|error| {
        let help = "make it plain JSON, without comments, then run: skill-patch init";
        error.in_file(path.display()).help(help)
    })
}

/// How new bytes in one of these files would weaken the guard, if they would.
pub fn weakening(path: &Path, bytes: &[u8]) -> Option<String> {
    if path.extension().is_some_and(|it| it == "js") {
        return (text_of(path).as_bytes() != bytes).then(|| "alters our plugin".to_owned());
    }
    let old = load(path).unwrap_or_default();
    let new = match parse(path, bytes) {
        Ok(new) => new,
        Err(error) => return Some(format!("leaves it unreadable: {}", error.message)),
    };
    if let Some(event) = hook_lists::lost(&old, &new) {
        return Some(format!(
            "removes or alters the skill-patch hook for {event}"
        ));
    }
    let old = Value::Object(old);
    let new = Value::Object(new);
    let mut keys = SWITCHES.iter().map(|(key, _)| key).chain(&OTHER_STEERING);
    let changed = keys.find(|key| old.pointer(key) != new.pointer(key))?;
    Some(format!("changes {}", dotted(changed)))
}

//! Fetching another repository's newest commit into a temporary folder, with git's own credentials.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use base::error::{Error, Result};
use base::limits::{self, FETCH_DEADLINE, SOURCE_BYTES};
use base::text::excerpt;
use system::{disk, terminal, variable};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::program::cannot_run;
use crate::{Git, Repo, Tree};

const TICK: Duration = Duration::from_millis(10);

/// The settings of a clone that say how to reach another repository. A CI job's token is among them.
const WAYS_TO_CONNECT: &str =
    r"^(credential|http|url|protocol|ssh)\.|^core\.(sshcommand|askpass|gitproxy)$";

/// With these set, as in a hook, git would write into the repository that we are in.
const OWN_REPOSITORY: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];

/// A bare copy of one commit. It goes when this is dropped.
pub struct Fetched {
    repo: Repo,
    _folder: TempDir,
}

impl Fetched {
    pub fn files(&self) -> Result<Tree<'_>> {
        let Some(tip) = self.repo.head()? else {
            let help = "name a branch that it has: --branch NAME";
            return Err(Error::input("it has no commit on its default branch").help(help));
        };
        self.repo.tree_of(Some(tip))
    }
}

impl Repo {
    /// A path leads from the top of this repository.
    pub fn fetch_source(&self, url: &str, branch: Option<&str>) -> Result<Fetched> {
        let mut arguments = vec![
            "clone",
            "--bare",
            "--no-local",
            "--single-branch",
            "--no-tags",
        ];
        arguments.extend(["--template=", "--origin=origin", "--progress"]);
        arguments.extend(branch.iter().flat_map(|branch| ["--branch", branch]));
        match self.clone_with(&[&arguments[..], &["--depth=1"]].concat(), url) {
            // A plain web server can only give the whole history.
            Err(error)
                if error
                    .notes
                    .iter()
                    .any(|note| note.contains("not support shallow")) =>
            {
                self.clone_with(&arguments, url)
            }
            fetched => fetched,
        }
    }

    fn clone_with(&self, arguments: &[&str], url: &str) -> Result<Fetched> {
        let folder = disk::scratch()?;
        let (copy, log) = (folder.path().join("source.git"), folder.path().join("log"));
        let mut command = Git::new(&self.site().root, arguments).command();
        command.arg("--").arg(url).arg(&copy).env("LC_ALL", "C");
        self.lend_settings(&mut command)?;
        for name in OWN_REPOSITORY {
            command.env_remove(name);
        }
        let said = File::create(&log).map_err(|error| disk::failed("write", &log, &error))?;
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(said);
        watch(command, folder.path(), &log)?;
        Ok(Fetched {
            repo: Self::open(&copy)?,
            _folder: folder,
        })
    }

    /// They go by variables, since anyone can read another process's arguments.
    fn lend_settings(&self, command: &mut Command) -> Result<()> {
        let question = [
            "config",
            "-z",
            "--local",
            "--includes",
            "--get-regexp",
            WAYS_TO_CONNECT,
        ];
        let settings = self.ask(&question, "")?;
        let given = variable("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok());
        for (setting, number) in settings
            .split_terminator('\0')
            .zip(given.unwrap_or(0_usize)..)
        {
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            command.env(format!("GIT_CONFIG_KEY_{number}"), key);
            command.env(format!("GIT_CONFIG_VALUE_{number}"), value);
            command.env("GIT_CONFIG_COUNT", (number + 1).to_string());
        }
        Ok(())
    }
}

/// Runs git in the foreground, where it can ask for a password, and ends it at a limit.
fn watch(mut command: Command, folder: &Path, log: &Path) -> Result<()> {
    let (mut child, start) = (command.spawn().map_err(cannot_run)?, Instant::now());
    let progress = terminal::progress("objects");
    let status = loop {
        if let Some(status) = child.try_wait().map_err(cannot_run)? {
            break status;
        }
        if let Err(error) = require_within_limits(folder, start) {
            child
                .kill()
                .and_then(|()| child.wait())
                .map_err(cannot_run)?;
            return Err(error);
        }
        if let Some((done, all)) = objects_received(&said_in(log)) {
            progress.set_length(all);
            progress.set_position(done);
        }
        std::thread::sleep(TICK);
    };
    progress.finish_and_clear();
    if status.success() {
        return Ok(());
    }
    let said = said_in(log);
    let lines = said
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("Cloning into"));
    let lines =
        Vec::from_iter(lines.map(|line| excerpt(line.rsplit('\r').next().unwrap_or(line), 300)));
    let last = lines[lines.len().saturating_sub(5)..].iter();
    let error = last.fold(Error::input("git could not fetch it"), Error::note);
    Err(error.help("check its URL and its branch, as `git ls-remote URL` lists them"))
}

fn require_within_limits(folder: &Path, start: Instant) -> Result<()> {
    // Git renames its files meanwhile, and one that is missed is counted next time.
    let files = WalkDir::new(folder).into_iter().flatten();
    let bytes: u64 = files
        .flat_map(|file| file.metadata())
        .map(|file| file.len())
        .sum();
    let limit = match start.elapsed() > FETCH_DEADLINE {
        true => format!("{} seconds", FETCH_DEADLINE.as_secs()),
        false if bytes > SOURCE_BYTES as u64 => limits::describe(SOURCE_BYTES),
        false => return Ok(()),
    };
    Err(Error::refused(format!("fetching it takes over {limit}"))
        .help("ask its publisher to keep the skills in a smaller repository"))
}

/// What git has printed. A server can make that as long as it likes, and then none of it is read.
fn said_in(log: &Path) -> String {
    let bytes = disk::read(log, limits::SMALL_FILE_BYTES).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The last `Receiving objects:  45% (9/20)`. No word of the server's reaches the terminal this way.
fn objects_received(said: &str) -> Option<(u64, u64)> {
    let (_, last) = said.rsplit_once("Receiving objects:")?;
    let (done, all) = last.split(['(', ')']).nth(1)?.split_once('/')?;
    Some((done.parse().ok()?, all.parse().ok()?))
}

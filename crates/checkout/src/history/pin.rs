//! The root of trust that a clone or a server remembers. A rewritten history must not start trust
//! afresh. This is no cache, so it outlives them and every upgrade.

use base::error::{Error, Result};
use base::limits;
use format::StatementId;
use gate::{Records, Verifier, ledger_of, migration, roots_in};
use git::{Repo, Site};
use system::disk;

const FILE: &str = "pin";
/// Where formats 2 and 1 kept a commit. They still show that the repository was guarded.
const OLDER_FILES: [&str; 2] = ["root", "verified"];
/// Follows the id where a person named it.
const CHOSEN: &str = "chosen";

/// A root, or a later policy.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Pin {
    pub id: StatementId,
    /// A person named it with `--root`. Otherwise it is the first root that was seen here.
    pub is_chosen: bool,
}

impl Pin {
    pub fn seen(id: StatementId) -> Self {
        Self {
            id,
            is_chosen: false,
        }
    }

    /// Its id, if a person named it.
    pub(crate) fn chosen_id(self) -> Option<StatementId> {
        self.is_chosen.then_some(self.id)
    }
}

pub fn exists(site: &Site) -> bool {
    let mut names = [FILE].into_iter().chain(OLDER_FILES);
    names.any(|name| site.shared_state(name).exists())
}

/// `None` also where the file is damaged. The files and the history must then hold one root.
pub fn load(site: &Site) -> Option<Pin> {
    let (id, mark) = read(site, FILE)?;
    let is_chosen = mark.as_deref() == Some(CHOSEN);
    Some(Pin { id, is_chosen })
}

/// The commit that format 2 remembered as the root.
pub fn older_root(site: &Site) -> Option<git::CommitId> {
    read(site, OLDER_FILES[0]).map(|(commit, _)| commit)
}

/// Each format keeps an id, and then a word that says where it came from.
fn read<Id: std::str::FromStr>(site: &Site, name: &str) -> Option<(Id, Option<String>)> {
    let bytes = disk::read(&site.shared_state(name), limits::SMALL_FILE_BYTES).ok()?;
    let mut words = str::from_utf8(&bytes).ok()?.split_whitespace();
    Some((words.next()?.parse().ok()?, words.next().map(str::to_owned)))
}

pub fn save(site: &Site, pin: &Pin) -> Result<()> {
    let mark = if pin.is_chosen { CHOSEN } else { "seen" };
    let line = format!("{} {mark}\n", pin.id);
    disk::replace(&site.shared_state(FILE), line.as_bytes(), 0o666)
}

/// The pin that `--root` names: a statement's id, or a commit that stands for the root in it.
pub fn chosen(repo: Option<&Repo>, name: &str, verifier: &dyn Verifier) -> Result<Pin> {
    // A branch could be given a statement's id for its name, so only an object comes before an id.
    let is_object = repo.is_some_and(|repo| repo.has_object_named(name));
    let id = match (name.parse(), repo) {
        (Ok(id), _) if !is_object => id,
        (_, Some(repo)) => root_of_commit(repo, name, verifier)?,
        (_, None) => {
            let error = Error::input(format!("\"{name}\" is not the id of a root"));
            return Err(
                error.help("outside git, give all 64 digits that `skill-patch init` printed")
            );
        }
    };
    Ok(Pin {
        id,
        is_chosen: true,
    })
}

fn root_of_commit(repo: &Repo, name: &str, verifier: &dyn Verifier) -> Result<StatementId> {
    let files = repo.tree_of(Some(repo.commit_named(name)?))?;
    let roots = roots_in(&ledger_of(Records::read(&files)?.all(), verifier));
    match Vec::from_iter(roots)[..] {
        [root] => Ok(root),
        [] if migration::is_older(&files)? => Err(Error::input(format!(
            "{name} is of format 1 or 2, so it holds no signed root"
        ))
        .help("give the id that `skill-patch migrate` printed, or the commit that it made")),
        [] => Err(Error::input(format!("{name} holds no signed root"))
            .help("name a commit that does: git log -- '.claude/proposals/SP-000-*'")),
        ref several => {
            let error = Error::input(format!("{name} holds several roots"));
            let error = several
                .iter()
                .fold(error, |error, id| error.note(format!("{id} is one")));
            Err(error.help("give the id of the one that the Owner confirms"))
        }
    }
}

//! The doors of a push, at either end: what git says is about to move, and what to answer.

use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use format::Fingerprint;
use git::{Branch, Repo};
use keys::SignatureChecker;
use system::disk;

use super::answer::{Answer, Remark};
use super::examiner::Examiner;
use super::receiver::{Receiver, Update};
use crate::history::{Pin, default_records, pin};
use crate::{Rule, audit};

/// One end of a push, and the refs that tell what the receiver already has.
struct End {
    repo: Repo,
    is_server: bool,
    /// The start of the names of the receiver's branches.
    prefix: String,
    /// The symbolic ref that names its default branch.
    head: String,
}

/// Judges what this clone is about to send, by what it last fetched from that remote.
pub fn pre_push(remote: Option<&str>) -> Result<Answer> {
    let prefix = format!("refs/remotes/{}/", remote.unwrap_or("origin"));
    let end = End {
        repo: Repo::from_environment()?,
        is_server: false,
        head: format!("{prefix}HEAD"),
        prefix,
    };
    end.answer()
}

/// Judges what a server is about to take. The first root that it takes becomes its pin.
pub fn pre_receive() -> Result<Answer> {
    let end = End {
        repo: Repo::from_environment()?,
        is_server: true,
        prefix: "refs/heads/".to_owned(),
        head: "HEAD".to_owned(),
    };
    end.answer()
}

impl End {
    fn hook(&self) -> &'static str {
        if self.is_server {
            "pre-receive"
        } else {
            "pre-push"
        }
    }

    fn answer(&self) -> Result<Answer> {
        let (repo, default_names) = (&self.repo, self.default_names());
        let input = disk::read_argument(Path::new("-"), limits::FILE_BYTES)?;
        let input = String::from_utf8_lossy(&input);
        let mut updates = Vec::new();
        for line in input.lines().filter(|line| !line.trim().is_empty()) {
            updates.extend(self.update(line, &default_names)?);
        }
        let mut answer = Answer::default();
        if updates.is_empty() {
            return Ok(answer);
        }

        let branches = repo.branches_in(&self.prefix)?;
        let mut names = default_names.iter();
        let main = names.find_map(|name| branches.iter().find(|branch| branch.name == *name));
        let pin = pin::load(repo.site());
        let examiner = self.examiner(main, pin)?;
        let main = main.map(|main| main.tip);
        let mut receiver = Receiver::new(repo, examiner, main, &branches, &updates)?;
        for update in &updates {
            self.judge(update, &mut receiver, &mut answer)?;
        }
        if let (Some(root), None) = (receiver.root(), pin)
            && self.is_server
            && answer.refusals.is_empty()
        {
            pin::save(repo.site(), &Pin::seen(root))?;
        }
        Ok(answer)
    }

    fn examiner(&self, main: Option<&Branch>, pin: Option<Pin>) -> Result<Examiner> {
        let heard = match main {
            Some(main) => vec![main.clone()],
            None => self.repo.default_branches(),
        };
        Ok(Examiner {
            verifier: SignatureChecker::default(),
            now: system::now(),
            chosen: pin.and_then(Pin::chosen_id),
            remembered: pin.map(|pin| pin.id),
            trusted: self.trusted_signers()?,
            default_branch: default_records(&self.repo, &heard)?,
            is_push: true,
            is_strict: false,
            pin_command: "skill-patch init".to_owned(),
        })
    }

    /// A git setting, given once for each signer of the root.
    fn trusted_signers(&self) -> Result<Vec<Fingerprint>> {
        let values = self.repo.settings_matching(r"^skill-patch\.trust$")?;
        let signers: Result<_> = values.iter().map(|value| value.parse()).collect();
        signers.map_err(|error| error.in_file("skill-patch.trust"))
    }

    /// The names that the default branch may have: the stated one, or else the usual ones.
    fn default_names(&self) -> Vec<String> {
        let stated = self.repo.ref_behind(&self.head);
        let names = match stated.strip_prefix(&self.prefix) {
            None | Some("HEAD") => vec!["main", "master"],
            Some(name) if self.repo.tip_of(&stated).is_some() => vec![name],
            Some(name) => vec![name, "main", "master"],
        };
        names.into_iter().map(str::to_owned).collect()
    }

    /// `None` for a deleted ref, or a tag of a tree or a blob, which bring no text.
    fn update(&self, line: &str, default_names: &[String]) -> Result<Option<Update>> {
        let repo = &self.repo;
        let (name, old, new) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [old, new, name] if self.is_server => (name, old, new),
            [_, new, name, old] if !self.is_server => (name, old, new),
            _ => {
                let message = format!("\"{line}\" is not what git gives a {} hook", self.hook());
                return Err(Error::input(message));
            }
        };
        if is_nothing(new) {
            return Ok(None);
        }
        let Some(new) = repo.commit_behind(new)? else {
            return Ok(None);
        };
        let old = match is_nothing(old) {
            true => None,
            false if self.is_server => repo.commit_behind(old)?,
            // The pusher may not have fetched what it overwrites.
            false => repo.commit_named(old).ok(),
        };
        // A push to a symbolic ref moves the branch behind it.
        let mut names = vec![name.to_owned()];
        names.extend(self.is_server.then(|| repo.ref_behind(name)));
        let mut defaults = default_names
            .iter()
            .map(|name| format!("refs/heads/{name}"));
        Ok(Some(Update {
            is_default: defaults.any(|name| names.contains(&name)),
            names,
            old,
            new,
        }))
    }

    /// Adds what there is to say of one ref.
    fn judge(&self, update: &Update, receiver: &mut Receiver, answer: &mut Answer) -> Result<()> {
        let Some(judged) = receiver.judge(update)? else {
            return Ok(());
        };
        answer.remarks.extend(Remark::on_unsigned(judged.unsigned));
        let findings = judged.report.findings.iter();
        // A shallow clone pushes what it has, and the receiver has the rest.
        for finding in findings.filter(|finding| finding.rule != Rule::Shallow) {
            let mut error = finding.in_its_commit();
            error.message = format!("{}, {}", update.names[0], error.message);
            if finding.is_error() {
                let (site, rule) = (Some(self.repo.site()), finding.rule.id());
                audit::veto(site, self.hook(), rule, &error.message, "git push", "");
                answer.refusals.push(error);
            } else {
                answer.remarks.push(Remark::Warning(error));
            }
        }
        Ok(())
    }
}

/// Git gives zeros for the id of a ref that is not there.
fn is_nothing(id: &str) -> bool {
    id.bytes().all(|digit| digit == b'0')
}

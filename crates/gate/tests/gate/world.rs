//! Files in memory, keys that are letters, and a clock that counts days.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use base::error::{Error, Result};
use format::diff::Diff;
use format::{
    Change, Content, Digest, EnvelopeSignature, File, Fingerprint, Keyring, Mode, Policy,
    ProposalName, Record, RepoPath, RepoPathBuf, SignedFile, Statement, StatementId, Time, Unit,
    Unwritten,
};
use skill_patch_gate::{
    Case, Entries, Entry, KeyMaterial, ObjectId, Question, Records, Snapshot, Sound, Verdict,
    Verifier, Violation, Wanted, at_or_below, judge,
};

/// One of the letters from A to F, or a digit. In lower case, it is a subkey of that letter.
pub type Key = char;
pub const WAIT: i64 = 7;
pub const NEVER: i64 = 99_999;
/// In place of a signature's day: it states none, as an SSH signature does not.
pub const UNDATED: i64 = -99_999;
/// In place of a key's last day: it is revoked.
pub const REVOKED: i64 = -1;

pub fn day(number: i64) -> Time {
    Time::UNIX_EPOCH + chrono::TimeDelta::days(20_000 + number)
}

pub fn fingerprint(key: Key) -> Fingerprint {
    static ALL: LazyLock<Vec<Fingerprint>> = LazyLock::new(|| {
        (0..128)
            .map(|code| format!("{code:040X}").parse().unwrap())
            .collect()
    });
    ALL[key as usize].clone()
}

/// A keyring is lines of `KEY LAST_DAY`, and a signature is `KEY DAY HASH`.
pub struct Letters;

impl Verifier for Letters {
    fn keys(&self, keyring: &Keyring) -> Vec<KeyMaterial> {
        let lines = keyring
            .files
            .iter()
            .flat_map(|file| std::str::from_utf8(&file.bytes).unwrap().lines());
        let keys = lines.map(|line| {
            let (key, end) = (line.chars().next().unwrap(), line[2..].parse().unwrap());
            let expires = (end != NEVER && end != REVOKED).then(|| day(end));
            KeyMaterial {
                key: fingerprint(key),
                signer: fingerprint(key.to_ascii_uppercase()),
                expires,
                is_revoked: end == REVOKED,
            }
        });
        keys.collect()
    }

    fn check(&self, questions: &[Question]) -> Vec<Vec<Sound>> {
        let answers = questions.iter().map(|question| {
            let (key, date, hash): (Key, i64, Digest) =
                postcard::from_bytes(question.signature).unwrap();
            let sound = Sound {
                key: fingerprint(key),
                made: (date != UNDATED).then(|| day(date)),
            };
            Vec::from_iter((hash == Digest::of(question.message)).then_some(sound))
        });
        answers.collect()
    }
}

pub fn signature(key: Key, date: i64, message: &[u8]) -> EnvelopeSignature {
    EnvelopeSignature {
        keyid: key.to_string(),
        sig: postcard::to_stdvec(&(key, date, Digest::of(message))).unwrap(),
    }
}

pub fn key_of(signature: &EnvelopeSignature) -> Key {
    signature.keyid.chars().next().unwrap()
}

/// A policy that lists the keys in upper case as its signers. Each key comes with its last day.
pub fn policy_with(keys: &[(Key, i64)], settings: &str) -> Policy {
    let signers = keys.iter().filter(|(key, _)| !key.is_lowercase());
    let signers: String = signers
        .map(|(key, _)| format!("{}\n", fingerprint(*key)))
        .collect();
    let keyring: String = keys
        .iter()
        .map(|(key, end)| format!("{key} {end}\n"))
        .collect();
    let files = [
        (Policy::SIGNERS.as_str(), &*signers),
        (Policy::SETTINGS.as_str(), settings),
        (".claude/trust/keys.asc", &*keyring),
    ];
    Policy::parse(&content(&files)).unwrap()
}

pub fn policy(signers: &str, threshold: usize) -> Policy {
    policy_with(
        &Vec::from_iter(signers.chars().map(|key| (key, NEVER))),
        &format!("threshold = {threshold}\n"),
    )
}

/// A text that starts with `-> ` is a link's target.
pub fn content(files: &[(&str, &str)]) -> Content {
    let files = files.iter().map(|(path, text)| {
        let (mode, text) = text
            .strip_prefix("-> ")
            .map_or((Mode::Plain, *text), |target| (Mode::Link, target));
        (RepoPathBuf::new(*path), File::new(mode, text.as_bytes()))
    });
    files.collect()
}

pub fn skill(name: &str) -> Unit {
    Unit::from_target(&format!(".claude/skills/{name}"))
}

pub fn skill_text(name: &str, text: &str) -> Content {
    content(&[(&format!(".claude/skills/{name}/SKILL.md"), text)])
}

/// A record, with its proposal's file.
#[derive(Clone)]
pub struct Signed {
    pub record: Arc<Record>,
    pub file: File,
}

impl Signed {
    /// One that nobody has signed yet.
    pub fn draft(mut statement: Statement, diff: &Diff) -> Result<Self> {
        statement.name =
            ProposalName::new(format::ProposalId::ROOT.next(), "test", day(0).date_naive());
        let unwritten = Unwritten {
            statement,
            target: &Unit::Policy,
            archetype: "test",
            source_lessons: &[],
            rationale: "",
            origins: &[],
            diff,
        };
        let (proposal, record) = unwritten.write()?;
        Ok(Self {
            record: Arc::new(record),
            file: File::new(Mode::Plain, proposal.bytes),
        })
    }

    pub fn id(&self) -> StatementId {
        self.record.id
    }

    pub fn with(&self, change: impl FnOnce(&mut Record)) -> Self {
        let mut changed = self.clone();
        change(Arc::make_mut(&mut changed.record));
        changed
    }

    pub fn by(&self, keys: &str, date: i64) -> Self {
        let message = self.record.signed_bytes();
        self.with(|record| {
            record
                .signatures
                .extend(keys.chars().map(|key| signature(key, date, &message)))
        })
    }

    /// Signed with plain gpg.
    pub fn on_file_by(&self, keys: &str, date: i64) -> Self {
        let bytes = self.file.bytes.as_deref().unwrap();
        self.with(|record| {
            let file = record.signed_file.get_or_insert(SignedFile {
                bytes: bytes.to_vec(),
                signatures: Vec::new(),
            });
            file.signatures
                .extend(keys.chars().map(|key| signature(key, date, bytes)));
        })
    }

    pub fn promoted(&self) -> Self {
        self.with(|record| record.is_promoted = true)
    }
}

/// The files of a commit. Records stay as they were parsed, which makes a game many times faster.
#[derive(Clone, Default)]
pub struct Tree {
    pub files: BTreeMap<RepoPathBuf, File>,
    pub records: BTreeMap<RepoPathBuf, Arc<Record>>,
    pub untracked: Vec<&'static str>,
}

impl Tree {
    pub fn add(&mut self, signed: &Signed) {
        let name = signed.record.name();
        self.files.insert(name.text_path(), signed.file.clone());
        self.files.insert(
            name.record_path(),
            File::named_by(Mode::Plain, Digest::ABSENT),
        );
        self.records
            .insert(name.record_path(), Arc::clone(&signed.record));
    }

    /// With a record, stored as bytes. If it holds a policy, the policy's files are written too.
    pub fn with(&self, signed: &Signed) -> Self {
        let mut tree = self.clone();
        let name = signed.record.name();
        tree.files.insert(name.text_path(), signed.file.clone());
        tree.files.insert(
            name.record_path(),
            File::new(Mode::Plain, signed.record.to_bytes()),
        );
        let policy = signed.record.statement.policy.as_ref();
        policy.map_or(tree.clone(), |policy| tree.writing(policy.files()))
    }

    pub fn writing(&self, content: &Content) -> Self {
        let mut tree = self.clone();
        tree.files.extend(content.files.clone());
        tree
    }

    pub fn without(&self, path: &RepoPath) -> Self {
        let mut tree = self.clone();
        tree.files.retain(|known, _| !known.is_within(path));
        tree
    }

    pub fn read_records(&self) -> Records {
        Records::read(self).unwrap()
    }

    pub fn case(&self, today: i64) -> Case<'_> {
        Case::new(self, &Letters, day(today))
    }

    pub fn verdict(&self, today: i64) -> Verdict {
        judge(&self.case(today)).unwrap()
    }
}

pub fn violations(case: Case) -> Vec<Violation> {
    judge(&case).unwrap().violations
}

fn entry_of(file: &File) -> Entry {
    Entry {
        mode: file.mode,
        id: ObjectId(Box::default()),
    }
}

impl Snapshot for Tree {
    fn entry(&self, path: &RepoPath) -> Result<Option<Entry>> {
        Ok(self.files.get(path).map(entry_of))
    }

    fn list(&self, path: &RepoPath) -> Result<Entries> {
        Ok(at_or_below(&self.files, path)
            .map(|(path, file)| (path.clone(), entry_of(file)))
            .collect())
    }

    fn find(&self, is_wanted: Wanted) -> Result<Entries> {
        let wanted = self
            .files
            .iter()
            .filter(|(path, file)| is_wanted(path, file.mode));
        Ok(wanted
            .map(|(path, file)| (path.clone(), entry_of(file)))
            .collect())
    }

    fn load(&self, path: &RepoPath, _: &Entry, _: usize) -> Result<Vec<u8>> {
        let bytes = self.files[path].bytes.as_deref();
        bytes
            .map(<[u8]>::to_vec)
            .ok_or_else(|| Error::input("the disk has failed"))
    }

    fn size(&self, path: &RepoPath, _: &Entry) -> Result<u64> {
        Ok(self.files[path]
            .bytes
            .as_ref()
            .map_or(0, |bytes| bytes.len() as u64))
    }

    fn is_tracked(&self, path: &RepoPath) -> Result<bool> {
        Ok(!self.untracked.contains(&path.as_str()))
    }

    fn record(
        &self,
        path: &RepoPath,
        entry: &Entry,
    ) -> Result<std::result::Result<Arc<Record>, String>> {
        match self.records.get(path) {
            Some(record) => Ok(Ok(Arc::clone(record))),
            None => Ok(skill_patch_gate::read_record(self, path, entry)?.map(Arc::new)),
        }
    }
}

/// A repository whose root approves the skill `a` with the text "one".
pub struct Start {
    pub tree: Tree,
    pub root: Signed,
}

impl Start {
    pub fn new(policy: Policy, signers: &str) -> Self {
        let changes = changes(&[("a", "one\n", &[])]);
        let root = draft(Statement {
            policy: Some(policy),
            changes,
            ..Statement::default()
        })
        .by(signers, 0);
        Self {
            tree: Tree::default()
                .with(&root)
                .writing(&skill_text("a", "one\n")),
            root,
        }
    }

    /// A and B are the signers, and either is enough.
    pub fn usual() -> Self {
        Self::new(policy("AB", 1), "A")
    }

    /// A statement under the root that gives `a` a new text.
    pub fn edit(&self, text: &str) -> Statement {
        Statement {
            under: [self.root.id()].into(),
            changes: changes(&[("a", text, &[self.root.id()])]),
            ..Statement::default()
        }
    }

    /// A statement under the root that holds a new policy, and states `a` anew.
    pub fn new_policy(&self, policy: Policy) -> Signed {
        draft(Statement {
            policy: Some(policy),
            ..self.edit("one\n")
        })
    }

    /// The tree with a record, and with this text in `a`.
    pub fn with(&self, signed: &Signed, text: &str) -> Tree {
        self.tree.with(signed).writing(&skill_text("a", text))
    }
}

pub fn draft(statement: Statement) -> Signed {
    Signed::draft(statement, &Diff::default()).unwrap()
}

/// Each skill with its new text, and the approvals that this replaces.
pub fn changes(skills: &[(&str, &str, &[StatementId])]) -> BTreeMap<Unit, Change> {
    let changes = skills.iter().map(|(name, text, replaces)| {
        (
            skill(name),
            Change {
                digest: digest(text),
                replaces: replaces.iter().copied().collect(),
                ..Change::default()
            },
        )
    });
    changes.collect()
}

/// Of a skill that is this SKILL.md, or that has ended if the text is empty.
pub fn digest(text: &str) -> Digest {
    if text.is_empty() {
        Digest::ABSENT
    } else {
        skill_text("a", text).digest_as(&skill("a"))
    }
}

/// That `a`, which holds this text, has this flaw.
pub fn flawed(text: &str, flaw: ledger::Flaw) -> [Violation; 1] {
    [Violation::Unit {
        unit: skill("a"),
        found: digest(text),
        flaw,
    }]
}

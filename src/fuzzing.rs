//! What `fuzz/` feeds arbitrary bytes to. It is built only for fuzzing, and for the test that replays its findings.

use checkout::screen::screen;
use format::diff::Diff;
use format::{
    Content, File, Mode, Proposal, ProposalName, Record, RepoPath, RepoPathBuf, Settings, Statement,
};

fn content(text: &[u8]) -> Content {
    Content {
        files: [(RepoPathBuf::new("f.md"), File::new(Mode::Plain, text))].into(),
    }
}

pub fn proposal(bytes: &[u8]) {
    let Some(name) = ProposalName::of_file("SP-001-review-2026-04-14.md") else {
        return;
    };
    if let Ok(proposal) = Proposal::parse(name, bytes.to_vec()) {
        screen(
            &proposal,
            &Content::default(),
            &content(bytes),
            &Settings::default(),
            &Default::default(),
        );
    }
}

/// Takes the bytes for a record, and for a bare statement, which base64 would hide from the fuzzer.
/// A statement that is read has no second spelling, and its record reads back.
pub fn record(bytes: &[u8]) {
    // A record is read only under its own name, and this is the seed's.
    let seed = RepoPath::new(".claude/proposals/SP-000-root-2026-12-31-9f2190f6.dsse.json");
    if let Ok(record) = Record::parse(seed, bytes) {
        assert_reads_back(&record);
    }
    if let Ok(statement) = Statement::parse(bytes) {
        assert_eq!(statement.to_bytes(), bytes);
        assert_reads_back(&Record::of(statement));
    }
}

fn assert_reads_back(record: &Record) {
    let again = Record::parse(&record.name().record_path(), &record.to_bytes());
    assert_eq!(again.ok().as_ref(), Some(record));
}

/// A diff that applies must run backwards to where it began, and one that we make must read back.
pub fn diff(bytes: &[u8]) {
    let (old, text) = bytes.split_at(bytes.iter().position(|byte| *byte == b'|').unwrap_or(0));
    let old = content(old);
    let text = text.get(1..).unwrap_or_default();
    if let Ok(diff) = Diff::parse(&String::from_utf8_lossy(text))
        && let Ok(new) = diff.apply(&old)
    {
        assert_eq!(diff.unapply(&new).ok().as_ref(), Some(&old));
    }
    if let Some(made) = Diff::between(&old, &content(text))
        .ok()
        .filter(|made| !made.files.is_empty())
    {
        assert_eq!(
            Diff::parse(&made.to_string())
                .and_then(|diff| diff.apply(&old))
                .ok(),
            Some(content(text))
        );
    }
    let version = |bytes| scan::Version {
        bytes,
        executable: false,
    };
    scan::added("f.md", Some(version(text)), version(bytes));
}

pub fn payload(bytes: &[u8]) {
    if let Some((event, _)) = sentinel::parse(bytes) {
        let path = event.path(&event.tool);
        let _ = checkout::known_skill_folders().root_of(RepoPath::new(&path.to_string_lossy()));
    }
    let _ = setup::settings::parse(bytes)
        .map(|mut it| setup::settings::register(&mut it, Default::default()));
}

pub fn shell(bytes: &[u8]) {
    if let Ok(script) = shell::analyse(
        &String::from_utf8_lossy(bytes),
        "/project",
        &[("HOME", "/home".to_owned())],
    ) {
        shell::effects(&script);
    }
    shell::risk(&String::from_utf8_lossy(bytes));
}

#[cfg(test)]
#[test]
fn no_seed_and_no_past_finding_fails() {
    let mut replayed = 0;
    for (name, target) in [
        ("proposal", proposal as fn(&[u8])),
        ("record", record),
        ("diff", diff),
        ("payload", payload),
        ("shell", shell),
    ] {
        let folder = format!("{}/tests/fixtures/fuzz/{name}", env!("CARGO_MANIFEST_DIR"));
        for file in std::fs::read_dir(folder).unwrap() {
            target(&std::fs::read(file.unwrap().path()).unwrap());
            replayed += 1;
        }
    }
    assert!(replayed >= 5);
}

//! The executable bits of a folder on a disk that keeps none. A digest covers them, and with no git
//! nothing says which were set. So the likely choices are tried against the signed digests. That
//! approves nothing: the gate judges the folder afterwards, and such a disk runs no file by its mode.

use base::error::Result;
use base::limits::FILE_BYTES;
use format::{Content, Digest, Mode, Paths, RepoPathBuf, Unit};
use gate::{Snapshot, Verdict, Violation};

/// The choices are: every file, no file, and the scripts with any of this many files turned round.
const DOUBTED: usize = 10;

/// The files that must be executable, for units that fail to have a text that was signed.
pub fn executable_in(files: &dyn Snapshot, verdict: &Verdict) -> Result<Paths> {
    let mut executable = Paths::new();
    let Some(trust) = &verdict.trust else {
        return Ok(executable);
    };
    for unit in verdict.violations.iter().filter_map(Violation::unit) {
        let heads = trust.heads().get(unit).into_iter().flatten();
        let mut signed = Vec::from_iter(heads.map(|head| trust.digest(*head, unit)));
        let brought = verdict.records.brought();
        let changes = brought.flat_map(|record| record.statement.changes.values());
        signed.extend(changes.map(|change| change.digest));
        let entries = verdict.units.get(unit).map(|found| &found.entries);
        let mut text = Content::default();
        for (path, entry) in entries.into_iter().flatten() {
            let file = match files.small_file(path, entry, FILE_BYTES)? {
                Some(bytes) => format::File::new(entry.mode, bytes),
                None => format::File::named_by(entry.mode, files.digest(path, entry)?),
            };
            text.files.insert(path.clone(), file);
        }
        executable.extend(fitting(unit, text, &signed).into_iter().flatten());
    }
    Ok(executable)
}

fn fitting(unit: &Unit, mut text: Content, signed: &[Digest]) -> Option<Paths> {
    let regular = text.files.iter().filter(|(_, file)| file.mode.is_regular());
    let mut ranked = Vec::from_iter(regular.map(|(path, file)| {
        let is_script = file.bytes.as_deref().unwrap_or(b"").starts_with(b"#!");
        (!is_script, base::text::is_markdown(path), path.clone())
    }));
    ranked.sort();
    let all = Paths::from_iter(ranked.iter().map(|(.., path)| path.clone()));
    let with_turned = |turned: usize| {
        let chosen = ranked.iter().enumerate().filter(|(place, (is_plain, ..))| {
            *is_plain == (*place < DOUBTED && turned >> place & 1 == 1)
        });
        Paths::from_iter(chosen.map(|(_, (.., path))| RepoPathBuf::clone(path)))
    };
    let mut choices = (0..1 << ranked.len().min(DOUBTED))
        .map(with_turned)
        .chain([Paths::new(), all.clone()]);
    choices.find(|choice| {
        for (path, file) in &mut text.files {
            if choice.contains(path) {
                file.mode = Mode::Executable;
            } else if all.contains(path) {
                file.mode = Mode::Plain;
            }
        }
        signed.contains(&text.digest_as(unit))
    })
}

#[cfg(test)]
mod tests {
    use format::File;

    use super::*;

    fn skill(executable: &str, script: &str) -> Content {
        let files = [("SKILL.md", "Text"), ("a.sh", script), ("b.py", "pass")];
        Content::from_iter(files.map(|(name, bytes)| {
            let mode = match executable.contains(name) {
                true => Mode::Executable,
                false => Mode::Plain,
            };
            let path = RepoPathBuf::new(format!("s/{name}"));
            (path, File::new(mode, bytes.as_bytes()))
        }))
    }

    #[test]
    fn any_choice_of_bits_is_found_and_no_choice_excuses_other_bytes() {
        let unit = Unit::from_target("s");
        for executable in ["", "a.sh", "b.py", "SKILL.md a.sh b.py"] {
            let signed = [skill(executable, "#!/bin/sh").digest_as(&unit)];
            let found = fitting(&unit, skill("", "#!/bin/sh"), &signed).unwrap();
            let names = Vec::from_iter(found.iter().map(|path| path.file_name()));
            assert_eq!(names.join(" "), executable);
            assert!(fitting(&unit, skill("", "#!/bin/evil"), &signed).is_none());
        }
    }
}

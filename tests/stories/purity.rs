//! The crates that decide touch nothing outside. Cargo keeps them from our crates that do, and
//! this keeps them from the standard library's ways out.

use regex::Regex;

use crate::support::source;

const PURE: [&str; 8] = [
    "base", "format", "ledger", "gate", "keys", "oms", "scan", "shell",
];

#[test]
fn a_pure_crate_asks_no_disk_process_git_or_calendar() {
    let outside = r"\b(fs|env|process|net|system)::|git2|gpgme|(Utc|Local|SystemTime)::now";
    let outside = Regex::new(outside).unwrap();
    for name in PURE {
        let folder = source().join("crates").join(name).join("src");
        for entry in walkdir::WalkDir::new(&folder) {
            let path = entry.unwrap().into_path();
            let inside = path.strip_prefix(&folder).unwrap().to_string_lossy();
            if inside.ends_with(".rs") && !inside.contains("tests") {
                let code = std::fs::read_to_string(&path).unwrap();
                let found = outside.find(&code).map(|found| found.as_str());
                assert_eq!(found, None, "in {}", path.display());
            }
        }
    }
}

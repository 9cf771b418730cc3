use super::pipes::watched;

/// What the script prints, if it succeeds with no part failing.
fn outcome(script: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let failures = folder.path().join("the failures");
    std::fs::write(folder.path().join("log"), "a\nb\n").unwrap();
    let mut bash = std::process::Command::new("bash");
    let output = bash
        .args(["-c", &watched(script, &failures)])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(
        !String::from_utf8_lossy(&output.stderr).contains("syntax"),
        "{script}"
    );
    let printed = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    (output.status.success() && !failures.exists()).then_some(printed)
}

#[test]
fn a_failure_in_any_part_is_noticed() {
    for script in [
        "false | cat",
        "cat log | false | cat",
        "cat missing 2>/dev/null | wc -l",
        "grep a missing | wc -l",
        "cat missing | gzip > backup; true",
        "cat missing | cat && true; true",
        "test \"$(cat missing | wc -l)\" -eq 0",
        "echo `cat missing | wc -l`",
        "! cat missing | grep -q a",
        "(cat missing | cat; true)",
        "cd . && cat missing 2>&1 | cat",
        "cat log | cat missing 2>&1 | cat; true",
        "for n in 1 2; do cat missing$n | cat; true; done",
        "diff <(cat missing) <(cat missing)",
        "cat missing |& cat",
        "echo a | cmp - log | cat",
        "test -z \"$(cat log | false 2>&1)\"",
    ] {
        assert_eq!(outcome(script), None, "{script}");
    }
}

#[test]
fn a_sound_pipe_does_what_it_did() {
    for (script, printed) in [
        ("grep c log | wc -l", "0"),
        ("cat log | LC_ALL=C grep c | wc -l", "0"),
        ("yes | head -1", "y"),
        ("while :; do echo y; done | head -1", "y"),
        ("! cat log | grep -q c", ""),
        ("! yes | grep -q y; echo $?", "1"),
        ("cat missing | cat > copy || echo none", "none"),
        ("true && cat missing | cat || echo none", "none"),
        ("(cat missing || true) | wc -l", "0"),
        ("n=1 && cat log 2>&1 | wc -l; echo $n", "2\n1"),
        ("false || cat log 2>&1 | sort -r 2>&1 | head -1", "b"),
        ("< log cat | head -1", "a"),
        ("echo 'a | b' \"é | d\" | cat # e | f", "a | b é | d"),
        ("echo $(cat log|wc -l)", "2"),
        ("n=$(cat log | grep c); echo $?", "1"),
        ("case a in a | b) echo yes;; esac | cat", "yes"),
        ("cat <(cat log | head -1)", "a"),
        ("cat <<END | cat\na | b\nEND", "a | b"),
    ] {
        assert_eq!(outcome(script).as_deref(), Some(printed), "{script}");
    }
}

use super::risk;

fn table(text: &str) -> impl Iterator<Item = String> {
    text.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| line.replace('⏎', "\n"))
}

#[test]
fn whatever_may_change_something_is_risky() {
    let commands = table(include_str!(
        "../../../../tests/fixtures/risky-commands.txt"
    ));
    let missed: Vec<_> = commands.filter(|command| risk(command).is_none()).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn everyday_checks_are_read_only() {
    let commands = table(include_str!(
        "../../../../tests/fixtures/read-only-commands.txt"
    ));
    let noisy: Vec<_> = commands
        .filter_map(|command| risk(&command).map(|why| (command, why)))
        .collect();
    assert!(noisy.is_empty(), "{noisy:#?}");
}

#[test]
fn the_reason_names_the_part_that_is_risky() {
    assert_eq!(
        risk("echo safe && kubectl scale x").unwrap(),
        "`kubectl scale x` is not known to be read-only"
    );
    assert_eq!(risk("date > stamp").unwrap(), "it writes to stamp");
}

//! When a wait is decided, and which bullets are delays.

use super::wait::{Delay, Since, Verdict, Wait, Watch};

#[test]
fn a_watch_needs_an_unbroken_stretch_that_begins_in_time() {
    let seconds = std::time::Duration::from_secs;
    // One look a second. The answer is the verdict, and the second at which it fell.
    let watch = |within, hold, looks: &str| {
        let wait = Wait {
            within: seconds(within),
            is_of_action: true,
            hold: seconds(hold),
            every: None,
        };
        let mut watch = Watch::new(wait, seconds(1));
        let mut verdicts = (0..)
            .zip(looks.chars())
            .map(|(at, look)| (watch.saw(look == 'y', seconds(at), seconds(at)), at));
        verdicts
            .find(|(verdict, _)| !matches!(verdict, Verdict::LookAgainIn(_)))
            .unwrap()
    };
    assert_eq!(watch(0, 0, "ny"), (Verdict::Fails, 0));
    assert_eq!(watch(4, 0, "nnny"), (Verdict::Holds, 3));
    assert_eq!(watch(4, 0, "nnnny"), (Verdict::Fails, 3));
    assert_eq!(watch(0, 3, "yyyy"), (Verdict::Holds, 3));
    assert_eq!(watch(0, 3, "yynyyyy"), (Verdict::Fails, 2));
    assert_eq!(watch(4, 2, "yynyyy"), (Verdict::Holds, 5));
    assert_eq!(watch(4, 2, "nnyynyyy"), (Verdict::Fails, 4));
}

#[test]
fn a_delay_is_a_whole_bullet_that_counts_from_something_we_know() {
    let read = |text| Delay::read(text).map(|delay| (delay.length.as_secs(), delay.since));
    assert_eq!(
        read("At least 3 minutes elapsed since action (it lags)"),
        Some((180, Since::LastAction))
    );
    assert_eq!(
        read("an hour has passed since Step 2."),
        Some((3600, Since::Step(2)))
    );
    assert_eq!(read("WAIT 1.5 min"), Some((90, Since::Now)));
    for prose in [
        "At least 3 minutes elapsed since the last backup",
        "Wait 5 minutes, then page",
        "Wait 999999999999999999999999 hours",
        "Wait 5 minutes (or until the queue is empty; ask the owner) and check",
    ] {
        assert_eq!(read(prose), None, "{prose}");
    }
}

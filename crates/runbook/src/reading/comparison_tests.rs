//! How the wording of a check is read, and what output then passes it.

use crate::conditions::expectation::Expectation;

fn judged(wording: &str, printed: &str) -> Result<(), String> {
    let names = ["baseline".to_owned()].into();
    let values = [("baseline".to_owned(), "100".to_owned())].into();
    let text = format!("`probe` {wording}");
    let worded = || {
        super::wording::worded_command(&text, &names)
            .unwrap()
            .unwrap()
    };
    let command = super::wording::plain_command(&text, &names).unwrap_or_else(worded);
    let verdict = command.ready(&values).unwrap().expectation.judge(printed);
    verdict.map_err(|shortfall| shortfall.to_string())
}

#[test]
fn each_comparison_passes_and_fails_at_its_edge() {
    for (wording, passes, fails) in [
        ("— value is 3", "3\n", "3.0"),
        ("== 3", "3.0", "4"),
        ("; current value > 1% for >= 5 minutes", "0.042", "0.01"),
        ("— value > 80%", "80.5%", "80 %"),
        ("— value > 80", "81%", "9"),
        ("— Value ≤ 1.1x Baseline.", "110", "110.001"),
        ("≥ 150% of the baseline", "150", "149"),
        ("still > 2 × <baseline> from Step 1", "\"201\"", "200"),
        ("— value is at least 3", "10", "2"),
        ("— value is below baseline within 2 min", "-1e3", "100"),
        ("— value < 1s", "999ms", "1.5 s"),
        ("— value != 1700000000001", "1700000000002", "1700000000001"),
        ("— output != Pending", "Running", "\"Pending\""),
        (
            "— contains \"up for 5 minutes\"",
            "is up for 5 minutes",
            "up",
        ),
        ("— does not contain error", "fine", "an error"),
        (r"— matches /^v\d+$/", "release\r\nv12\r\nok", "v12b"),
        ("— does not match `a|b`", "c", "b"),
        ("— value is 6 within 2 minutes", "6", "4"),
        ("— value is <baseline>", "100", "<baseline>"),
        ("— value is <baseline> within 1 min", "100", "1"),
        ("— value is below 5", "4", "5"),
        ("— value is < <baseline>", "1", "100"),
        ("— keep as x", "1", " \n"),
    ] {
        assert_eq!(judged(wording, passes), Ok(()), "{wording}");
        assert!(judged(wording, fails).is_err(), "{wording}");
    }
}

#[test]
fn a_value_that_reads_like_a_comparison_still_passes_as_text() {
    for text in [
        "> 3",
        "at least 3",
        "up for 5 minutes",
        "<none>",
        "not found",
        "=a",
        "ok.",
        "over budget",
    ] {
        assert_eq!(
            judged(&format!("— value is {text}"), text),
            Ok(()),
            "{text}"
        );
    }
    for (text, printed) in [
        ("not found", "found"),
        ("=a", "a"),
        ("ok.", "ok"),
        ("`> 3`", "4"),
        ("\"> 3\"", "4"),
    ] {
        assert!(
            judged(&format!("— value is {text}"), printed).is_err(),
            "{text}"
        );
    }
}

#[test]
fn output_that_cannot_be_compared_never_passes() {
    for (wording, printed, why) in [
        ("< 5", "", "nothing to compare"),
        ("!= 0", "null", "not one number"),
        ("< 5", "NaN", "not one number"),
        ("< 5", "1\n2", "not one number"),
        ("> 5", "1e999", "not one number"),
        ("> 80%", "45", "print a % sign"),
        ("< 300ms", "2.5", "no unit"),
        ("< 300", "2s", "write its unit"),
        ("< 1s", "500m", "not in s"),
    ] {
        assert!(
            judged(wording, printed).unwrap_err().contains(why),
            "{wording} {printed}"
        );
    }
}

#[test]
fn wording_that_would_pass_by_being_misread_is_not_understood() {
    let names = ["p95".to_owned()].into();
    let is_understood = |wording| Expectation::read(wording, &names).is_ok();
    for wording in [
        "does not match /error/i",
        "does not match /error/ or /fatal/",
        "does not contain \"error\" or \"fatal\"",
        "does not contain \"error\" for five minutes",
        "does not contain error or fatal",
        "does not contain <service>",
        "value != baseline",
    ] {
        assert!(!is_understood(wording), "{wording}");
    }
    for wording in [
        "does not contain \"error\" for 1 day",
        "does not contain <p95>",
        "does not contain /var/log",
        "does not match /api/v1/",
        "value != Failed",
    ] {
        assert!(is_understood(wording), "{wording}");
    }
}

#[test]
fn versions_ids_and_shares_are_not_taken_for_other_numbers() {
    for (wording, right, wrong) in [
        ("value == \"1.10\"", "1.10", "1.1"),
        (
            "value == 9007199254740992",
            "9007199254740992",
            "9007199254740993",
        ),
        ("value > 0.5", "0.6", "4.2%"),
        ("value < 80", "42%", "81%"),
    ] {
        assert!(
            judged(wording, right).is_ok() && judged(wording, wrong).is_err(),
            "{wording}"
        );
    }
}

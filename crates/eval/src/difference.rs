//! How far the shadow differs from the live skill, and how sure that is.
//!
//! Each case gives one paired difference. Repetitions are averaged first, because a model at
//! temperature 0 repeats itself, and a repeated answer is no new evidence.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::numbers::{mean, round};

const NORMAL: f64 = 1.96;
/// The 97.5th percentile of Student's t, from one degree of freedom up.
const STUDENT: [f64; 10] = [
    12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228,
];

/// What the interval shows of the shadow.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Worse,
    Better,
    NoDifferenceShown,
}

/// The change from the live skill to the shadow.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// The cases that were answered on both sides.
    pub cases: usize,
    /// The mean over the cases of shadow minus live, from -1 to 1.
    pub change: f64,
    /// At 95%.
    pub interval: [f64; 2],
    pub verdict: Verdict,
}

impl Difference {
    /// Each case lists, for each of its checks, shadow minus live. The interval spans two others:
    /// the cases can all move alike by chance, and the checks of one case are not independent.
    pub fn of(cases: &[Vec<f64>]) -> Option<Self> {
        let means: Vec<_> = cases
            .iter()
            .filter_map(|checks| mean(checks.iter().copied()))
            .collect();
        let change = mean(means.iter().copied())?;
        let over_checks = bonett_price(&cases.concat());
        let over_cases = student(&means, change).unwrap_or([change; 2]);
        let low = round(over_checks[0].min(over_cases[0]).max(-1.0), 3);
        let high = round(over_checks[1].max(over_cases[1]).min(1.0), 3);
        let verdict = match (low, high) {
            _ if high < 0.0 => Verdict::Worse,
            _ if low > 0.0 => Verdict::Better,
            _ => Verdict::NoDifferenceShown,
        };
        Some(Self {
            cases: means.len(),
            // Adding zero turns -0 into 0.
            change: round(change, 3) + 0.0,
            interval: [low, high],
            verdict,
        })
    }
}

fn student(values: &[f64], mean: f64) -> Option<[f64; 2]> {
    let freedom = values.len().checked_sub(1).filter(|freedom| *freedom > 0)?;
    // Past the table, this is within 0.004 of the true value.
    let approximate = NORMAL + 2.37 / freedom as f64 + 3.0 / (freedom as f64).powi(2);
    let factor = STUDENT.get(freedom - 1).copied().unwrap_or(approximate);
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    let margin = factor * (squares / freedom as f64 / values.len() as f64).sqrt();
    Some([mean - margin, mean + margin])
}

/// Bonett and Price's interval for paired proportions (2012): the usual one, after adding a check
/// that rose and a check that fell.
fn bonett_price(changes: &[f64]) -> [f64; 2] {
    let size = changes.len() as f64 + 2.0;
    let centre = changes.iter().sum::<f64>() / size;
    let squares = (changes.iter().map(|change| change * change).sum::<f64>() + 2.0) / size;
    let margin = NORMAL * ((squares - centre * centre) / size).sqrt();
    [centre - margin, centre + margin]
}

impl Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [low, high] = self.interval;
        let verdict = match self.verdict {
            Verdict::Worse => "worse",
            Verdict::Better => "better",
            Verdict::NoDifferenceShown => "no difference shown",
        };
        let change = self.change;
        write!(
            out,
            "change {change:+.2} (95% interval {low:+.2} to {high:+.2}): {verdict}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(cases: &[Vec<f64>]) -> Verdict {
        Difference::of(cases).unwrap().verdict
    }

    #[test]
    fn a_difference_is_shown_only_by_enough_cases_that_agree() {
        assert_eq!(verdict(&vec![vec![-1.0]; 3]), Verdict::NoDifferenceShown);
        assert_eq!(verdict(&vec![vec![-1.0]; 4]), Verdict::Worse);
        assert_eq!(verdict(&vec![vec![1.0; 3]; 2]), Verdict::Better);
        let mut one_bad_case = vec![vec![0.0; 20]; 4];
        one_bad_case.push(vec![-1.0; 20]);
        assert_eq!(verdict(&one_bad_case), Verdict::NoDifferenceShown);
        assert!(Difference::of(&[]).is_none());
    }

    #[test]
    fn equal_scores_do_not_prove_that_nothing_changed() {
        let interval = Difference::of(&vec![vec![0.0]; 8]).unwrap().interval;
        assert_eq!(interval, [-0.277, 0.277]);
    }

    #[test]
    fn the_interval_over_cases_is_students() {
        // Student's own sleep data of 1908, scaled by a tenth: 0.70 to 2.46 hours.
        let hours = [1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4];
        let interval = student(&hours.map(|hours| hours / 10.0), 0.158).unwrap();
        assert_eq!(interval.map(|end| round(end, 3)), [0.070, 0.246]);
    }

    #[test]
    fn a_neutral_edit_is_rarely_called_a_difference() {
        let mut random = fastrand::Rng::with_seed(1);
        for (cases, checks) in [(2, 5), (3, 3), (5, 1), (6, 4), (12, 3), (30, 1)] {
            let mut trial = || {
                let mut case = |_| {
                    // A run goes well or badly as a whole, so its checks move together.
                    let (live, shadow) = (random.f64(), random.f64());
                    let check =
                        |_| f64::from(random.f64() < shadow) - f64::from(random.f64() < live);
                    (0..checks).map(check).collect()
                };
                verdict(&Vec::from_iter((0..cases).map(&mut case)))
            };
            let alarms = (0..2_000)
                .filter(|_| trial() != Verdict::NoDifferenceShown)
                .count();
            assert!(
                alarms <= 130,
                "{alarms} of 2,000 with {cases} cases of {checks}"
            );
        }
    }
}

//! Cohen's kappa: how far two graders agree, where 0 is chance and 1 is perfect.

use crate::numbers::round;

/// The grades go from 0 to 10.
pub const GRADES: usize = 11;
const RESAMPLES: usize = 10_000;

/// How often each pair of grades was given. Rows are the person's grade, and columns the judge's.
pub type Matrix = [[u32; GRADES]; GRADES];

pub fn matrix(pairs: impl IntoIterator<Item = (usize, usize)>) -> Matrix {
    let mut counts = Matrix::default();
    for (human, judge) in pairs {
        counts[human][judge] += 1;
    }
    counts
}

/// A disagreement costs as much as the grades are apart.
pub fn weighted(counts: &Matrix) -> Option<f64> {
    kappa(counts, |distance| distance as f64)
}

/// Every disagreement costs the same.
pub fn unweighted(counts: &Matrix) -> Option<f64> {
    kappa(counts, |distance| f64::from(distance > 0))
}

fn kappa(counts: &Matrix, cost: fn(usize) -> f64) -> Option<f64> {
    let rows = counts.map(|row| f64::from(row.iter().sum::<u32>()));
    let columns: [f64; GRADES] =
        std::array::from_fn(|column| counts.iter().map(|row| f64::from(row[column])).sum());
    let total = rows.iter().sum::<f64>();
    let (mut observed, mut expected) = (0.0, 0.0);
    for (row, column) in (0..GRADES).flat_map(|row| (0..GRADES).map(move |column| (row, column))) {
        observed += cost(row.abs_diff(column)) * f64::from(counts[row][column]);
        expected += cost(row.abs_diff(column)) * rows[row] * columns[column] / total;
    }
    // Where all grades are one and the same, not even chance could have disagreed.
    let shortfall = if expected > 0.0 {
        observed / expected
    } else {
        0.0
    };
    (total > 0.0).then_some(1.0 - shortfall)
}

/// The 95% percentile interval of the weighted kappa. The seed is fixed, so the same grades always
/// support the same mode.
pub fn interval(pairs: &[(usize, usize)]) -> Option<[f64; 2]> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut kappas = Vec::new();
    for _ in 0..RESAMPLES {
        let resample = pairs.iter().map(|_| pairs[random.usize(..pairs.len())]);
        kappas.push(weighted(&matrix(resample))?);
    }
    kappas.sort_by(f64::total_cmp);
    let tail = RESAMPLES / 40;
    Some([tail, RESAMPLES - tail - 1].map(|place| round(kappas[place], 6)))
}

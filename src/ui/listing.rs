//! The table of proposals.

use format::Status;
use owner::proposals::Row;
use system::terminal::{BOLD, GREEN, PLAIN, Page, RED, YELLOW};

pub fn table(rows: &[Row]) -> Page {
    let width = subject_width(rows.iter());
    let mut page = Page::default();
    for row @ Row { standing, .. } in rows {
        let status_style = match row.status {
            Status::Shadow => YELLOW,
            Status::Promoted => GREEN,
            Status::Draft | Status::Retired => PLAIN,
        };
        let rest = format!("{:<width$}  {}", row.subject(), standing.remark);
        let rest_style = standing.problem.as_ref().map_or(PLAIN, |_| RED);
        page.parts(&[
            (BOLD, &format!("{:<8}", row.id)),
            (status_style, &format!("{:<10}", row.status.name())),
            (rest_style, rest.trim_end()),
        ]);
    }
    page
}

/// One very long name does not push every other row off the screen.
pub fn subject_width<'a>(rows: impl Iterator<Item = &'a Row>) -> usize {
    let widths = rows.map(|row| row.subject().chars().count());
    widths.max().unwrap_or(0).min(40)
}

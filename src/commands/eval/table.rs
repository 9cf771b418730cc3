//! A table of scores, as text or as Markdown.

use anstyle::Style;
use base::text;
use eval::Sides;
use system::terminal::{BOLD, Page};

/// A longer name is cut, so that the scores stay in view.
const NAME_CHARS: usize = 48;

/// A page that keeps other people's words from becoming Markdown.
pub struct Writer {
    pub page: Page,
    is_markdown: bool,
}

pub struct Row {
    pub name: String,
    /// `None` is no answer.
    pub scores: Sides<Option<f64>>,
    pub style: Style,
    pub note: String,
}

impl Writer {
    pub fn titled(title: &str, is_markdown: bool) -> Self {
        let page = Page::default();
        let mut writer = Self { page, is_markdown };
        let mark = if is_markdown { "### " } else { "" };
        let title = format!("{mark}{}", writer.safe(title));
        writer.page.styled(BOLD, title);
        writer
    }

    fn safe(&self, words: &str) -> String {
        if self.is_markdown {
            return text::markdown(words);
        }
        words.to_owned()
    }

    pub fn paragraph(&mut self, style: Style, words: &str) {
        let words = self.safe(words);
        self.page.line("").styled(style, words);
    }

    pub fn list(&mut self, items: &[String]) {
        if !items.is_empty() {
            self.page.line("");
        }
        for item in items {
            let line = format!("- {}", self.safe(&one_line(item)));
            self.page.line(line);
        }
    }

    pub fn table(&mut self, heading: &str, rows: &[Row]) {
        let is_pair = rows.iter().any(|row| row.scores.shadow.is_some());
        let columns: &[_] = if is_pair {
            &["Live", "Shadow", "Change"]
        } else {
            &["Score"]
        };
        let widths = rows.iter().map(|row| row.name.chars().count());
        let width = widths.fold(heading.len(), usize::max);
        let head = self.line(heading, width, columns, "");
        self.page.line("").styled(BOLD, head);
        if self.is_markdown {
            self.page
                .line(format!("|---|{}---|", "---:|".repeat(columns.len())));
        }
        for row in rows {
            let line = self.line(&row.name, width, &row.cells(), &row.note);
            self.page.styled(row.style, line);
        }
    }

    fn line(&self, name: &str, width: usize, cells: &[impl AsRef<str>], note: &str) -> String {
        let cells = cells.iter().map(AsRef::as_ref);
        if self.is_markdown {
            let cells = Vec::from_iter(cells).join(" | ");
            return format!("| {} | {cells} | {} |", self.safe(name), self.safe(note));
        }
        let cells: String = cells.map(|cell| format!("{cell:>8}")).collect();
        format!("{name:<width$}{cells}  {note}")
            .trim_end()
            .to_owned()
    }
}

impl Row {
    fn cells(&self) -> Vec<String> {
        let scores = self.scores.iter();
        let scores = scores.map(|score| score.map(|score| format!("{score:.2}")));
        let change = self
            .scores
            .shadow
            .map(|shadow| Some(format!("{:+.2}", shadow? - self.scores.live?)));
        let cells = scores.chain(change);
        cells.map(|cell| cell.unwrap_or("-".to_owned())).collect()
    }
}

pub fn short(name: &str) -> String {
    text::excerpt(&one_line(name), NAME_CHARS)
}

fn one_line(words: &str) -> String {
    Vec::from_iter(words.split_whitespace()).join(" ")
}

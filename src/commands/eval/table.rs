//! A table of scores, as text or as Markdown.

use anstyle::Style;
use base::text;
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
    /// One for each version. `None` is no answer.
    pub scores: Vec<Option<f64>>,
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
        let is_pair = rows.iter().any(|row| row.scores.len() > 1);
        let columns: &[_] = if is_pair {
            &["Live", "Shadow", "Change"]
        } else {
            &["Score"]
        };
        let names: Vec<_> = rows.iter().map(|row| short(&row.name)).collect();
        let widths = names.iter().map(|name| name.chars().count());
        let width = widths.fold(heading.len(), usize::max);
        let head = self.line(heading, width, columns, "");
        self.page.line("").styled(BOLD, head);
        if self.is_markdown {
            self.page
                .line(format!("|---|{}---|", "---:|".repeat(columns.len())));
        }
        for (row, name) in rows.iter().zip(names) {
            let line = self.line(&name, width, &row.cells(), &row.note);
            self.page.styled(row.style, line);
        }
    }

    fn line(&self, name: &str, width: usize, cells: &[impl AsRef<str>], note: &str) -> String {
        let cells = cells.iter().map(AsRef::as_ref);
        if self.is_markdown {
            let cells = Vec::from_iter(cells).join(" | ");
            return format!("| {} | {cells} | {} |", self.safe(name), self.safe(note));
        }
        let cells: String = cells.map(|it| format!("{it:>8}")).collect();
        format!("{name:<width$}{cells}  {note}")
            .trim_end()
            .to_owned()
    }
}

impl Row {
    fn cells(&self) -> Vec<String> {
        let cell = |score: &Option<f64>| score.map_or("-".to_owned(), |it| format!("{it:.2}"));
        let mut cells: Vec<_> = self.scores.iter().map(cell).collect();
        match self.scores[..] {
            [Some(live), Some(shadow)] => cells.push(format!("{:+.2}", shadow - live)),
            [_, _] => cells.push(cell(&None)),
            _ => {}
        }
        cells
    }
}

pub fn short(name: &str) -> String {
    text::excerpt(&one_line(name), NAME_CHARS)
}

fn one_line(words: &str) -> String {
    Vec::from_iter(words.split_whitespace()).join(" ")
}

//! One review, for a terminal, a page or a pull request. In each, a skill's text stays text.

use anstyle::Style;
use base::text::{count, fence_for, visible};
use system::terminal::{BOLD, CYAN, DIM, GREEN, PLAIN, Page, RED, YELLOW};

use crate::lines::{Line, Sheet, Tone};

/// GitHub takes no comment of more than 65,536 characters.
const COMMENT_BYTES: usize = 60_000;
const HEAD: &str = include_str!("head.html");

impl Sheet {
    /// The summary and the changes.
    fn body(&self) -> Page {
        let mut page = Page::default();
        add_to(&mut page, &self.summary);
        add_to(&mut page, self.details().iter().copied());
        page
    }

    /// What goes below them.
    fn ending(&self) -> Page {
        let mut page = Page::default();
        if !self.facts.is_empty() {
            add_to(page.line(""), &self.facts);
        }
        page
    }

    /// To standard output.
    pub fn print(&self) {
        self.body().print();
        self.ending().print();
    }

    /// To standard error, for a command whose output is something else.
    pub fn tell(&self) {
        self.body().tell();
        self.ending().tell();
    }

    /// Through the pager, where there is a terminal. The ending stays on the screen.
    pub fn page(&self) {
        self.body().page();
        self.ending().print();
    }

    /// The sections, with an empty line above each.
    fn details(&self) -> Vec<&Line> {
        static EMPTY: Line = Line(Vec::new());
        let mut lines = Vec::new();
        for section in &self.sections {
            lines.extend([&EMPTY, &section.heading].into_iter().chain(&section.lines));
        }
        lines
    }

    /// A page that loads nothing and runs nothing.
    pub fn html(&self) -> String {
        let mut page = format!("{HEAD}<header>\n{}</header>\n", html_rows(&self.summary));
        page += &format!("<aside>\n{}</aside>\n", html_rows(&self.facts));
        for section in &self.sections {
            let heading = html_of(&section.heading);
            let lines = html_rows(&section.lines);
            page += &format!("<details open><summary>{heading}</summary>\n{lines}</details>\n");
        }
        page + "</body>\n</html>\n"
    }

    /// All that is not ours stands in fences, where no link, tag or mention comes alive.
    pub fn markdown(&self) -> String {
        let empty = Line::default();
        let top = self.summary.iter().chain([&empty]).chain(&self.facts);
        let top: String = top.map(plain_text_of).collect();
        let top = fenced("text", top.trim_end());
        let mut comment = format!("### skill-patch review\n\n{top}");
        let details = self.details();
        if details.is_empty() {
            return comment;
        }
        let mut shown = String::new();
        let mut left = details.len();
        for text in details.into_iter().map(plain_text_of) {
            if comment.len() + shown.len() + text.len() > COMMENT_BYTES {
                break;
            }
            shown += &text;
            left -= 1;
        }
        let changes = fenced("diff", shown.trim_matches('\n'));
        comment += &format!("\n<details><summary>The changes</summary>\n\n{changes}\n</details>\n");
        if left > 0 {
            let left = count(left, "more line");
            comment += &format!("\n**This leaves out {left}.** `skill-patch show` has them all.\n");
        }
        comment
    }
}

fn add_to<'a>(page: &mut Page, lines: impl IntoIterator<Item = &'a Line>) {
    for Line(pieces) in lines {
        let styled = pieces
            .iter()
            .map(|(tone, text)| (look_of(*tone).0, text.as_str()));
        page.parts(&Vec::from_iter(styled));
    }
}

/// A tone's style at a terminal, and its tag and class on a page.
fn look_of(tone: Tone) -> (Style, &'static str, &'static str) {
    match tone {
        Tone::Plain => (PLAIN, "span", "plain"),
        Tone::Bold => (BOLD, "b", "bold"),
        Tone::Dim => (DIM, "span", "dim"),
        Tone::Margin => (DIM, "span", "margin"),
        Tone::Place => (CYAN, "span", "place"),
        Tone::Added => (GREEN, "span", "added"),
        Tone::Removed => (RED, "span", "removed"),
        Tone::AddedWord => (GREEN.invert(), "ins", "added"),
        Tone::RemovedWord => (RED.invert(), "del", "removed"),
        Tone::Good => (GREEN, "span", "good"),
        Tone::Warning => (YELLOW, "span", "warning"),
        Tone::Bad => (RED.bold(), "b", "bad"),
    }
}

fn html_rows(lines: &[Line]) -> String {
    let rows = lines.iter().map(html_of);
    rows.map(|row| format!("<div>{row}</div>\n")).collect()
}

fn html_of(Line(pieces): &Line) -> String {
    let mut html = String::new();
    for (tone, text) in pieces.iter().filter(|(_, text)| !text.is_empty()) {
        let (_, tag, class) = look_of(*tone);
        let text = html_escape::encode_quoted_attribute(&visible(text)).into_owned();
        html += &format!("<{tag} class=\"{class}\">{text}</{tag}>");
    }
    html
}

/// Without its number, so that a diff's sign comes first and gives the line its colour.
fn plain_text_of(Line(pieces): &Line) -> String {
    let kept = pieces.iter().filter(|(tone, _)| *tone != Tone::Margin);
    kept.map(|(_, text)| visible(text)).collect::<String>() + "\n"
}

fn fenced(language: &str, body: &str) -> String {
    let fence = fence_for(body);
    format!("{fence}{language}\n{body}\n{fence}\n")
}

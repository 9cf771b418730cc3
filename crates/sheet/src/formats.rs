//! One review, for a terminal, a page or a pull request. In each, a skill's text stays text.

use anstyle::Style;

use base::text::{count, fence_for, visible};
use system::terminal::{BOLD, CYAN, DIM, GREEN, PLAIN, Page, RED, YELLOW};

use crate::{Line, Sheet, Tone};

/// GitHub takes no comment of more than 65,536 characters.
const COMMENT_BYTES: usize = 60_000;
const HEAD: &str = include_str!("head.html");

impl Sheet {
    /// The summary and the changes.
    pub fn body(&self) -> Page {
        let mut page = Page::default();
        add_to(&mut page, &self.summary);
        add_to(&mut page, self.details().iter().copied());
        page
    }

    /// What goes below them.
    pub fn ending(&self) -> Page {
        let mut page = Page::default();
        if !self.facts.is_empty() {
            add_to(page.line(""), &self.facts);
        }
        page
    }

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
        let sections = self.sections.iter();
        sections
            .flat_map(|it| [&EMPTY, &it.heading].into_iter().chain(&it.lines))
            .collect()
    }

    /// A page that loads nothing and runs nothing.
    pub fn html(&self) -> String {
        let block = |lines: &[Line]| -> String {
            let row = |line| format!("<div>{}</div>\n", html_of(line));
            lines.iter().map(row).collect()
        };
        let mut page = format!("{HEAD}<header>\n{}</header>\n", block(&self.summary));
        page += &format!("<aside>\n{}</aside>\n", block(&self.facts));
        for section in &self.sections {
            let heading = html_of(&section.heading);
            let lines = block(&section.lines);
            page += &format!("<details open><summary>{heading}</summary>\n{lines}</details>\n");
        }
        page + "</body>\n</html>\n"
    }

    /// All that is not ours stands in fences, where no link, tag or mention comes alive.
    pub fn markdown(&self) -> String {
        let empty = Line::default();
        let top = self.summary.iter().chain([&empty]).chain(&self.facts);
        let top: String = top.map(plain_text_of).collect();
        let mut comment = format!(
            "### skill-patch review\n\n{}",
            fenced("text", top.trim_end())
        );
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
            .map(|(tone, text)| (style_of(*tone), text.as_str()));
        page.parts(&styled.collect::<Vec<_>>());
    }
}

fn style_of(tone: Tone) -> Style {
    match tone {
        Tone::Plain => PLAIN,
        Tone::Bold => BOLD,
        Tone::Dim | Tone::Margin => DIM,
        Tone::Place => CYAN,
        Tone::Added | Tone::Good => GREEN,
        Tone::Removed => RED,
        Tone::AddedWord => GREEN.invert(),
        Tone::RemovedWord => RED.invert(),
        Tone::Warning => YELLOW,
        Tone::Bad => RED.bold(),
    }
}

fn html_of(Line(pieces): &Line) -> String {
    let piece = |(tone, text): &(Tone, String)| {
        let (tag, class) = match tone {
            Tone::Plain => ("span", "plain"),
            Tone::Bold => ("b", "bold"),
            Tone::Dim => ("span", "dim"),
            Tone::Margin => ("span", "margin"),
            Tone::Place => ("span", "place"),
            Tone::Added => ("span", "added"),
            Tone::Removed => ("span", "removed"),
            Tone::AddedWord => ("ins", "added"),
            Tone::RemovedWord => ("del", "removed"),
            Tone::Good => ("span", "good"),
            Tone::Warning => ("span", "warning"),
            Tone::Bad => ("b", "bad"),
        };
        let text = html_escape::encode_quoted_attribute(&visible(text)).into_owned();
        format!("<{tag} class=\"{class}\">{text}</{tag}>")
    };
    let filled = pieces.iter().filter(|(_, text)| !text.is_empty());
    filled.map(piece).collect()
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

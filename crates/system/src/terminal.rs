//! The only place that prints for people. Text is made visible before it is coloured, colour follows `NO_COLOR`,
//! and a closed pipe is no error.

use std::fmt::Display;
use std::io::{BufRead, IsTerminal, Write};
use std::process::Stdio;

use anstyle::{AnsiColor, Style};
use base::error::Error;
use base::text::visible;
use indicatif::{ProgressBar, ProgressStyle};

use crate::commands::{for_reader, lasting_path};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// Lines that are safe to print.
#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn line(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.styled(PLAIN, for_reader(text.as_ref(), lasting_path))
    }

    pub fn styled(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        self.parts(&[(style, text.as_ref())])
    }

    pub fn parts(&mut self, parts: &[(Style, &str)]) -> &mut Self {
        for (style, text) in parts {
            self.0 += &format!("{style}{}{style:#}", visible(text));
        }
        self.0.push('\n');
        self
    }

    /// Somebody else's text, set off so that it cannot pass for ours.
    pub fn quoted(&mut self, style: Style, text: &str) -> &mut Self {
        text.split_terminator('\n').fold(self, |page, line| {
            page.parts(&[(DIM, "  │ "), (style, line)])
        })
    }

    /// What happened, why, and the next command.
    pub fn problem(&mut self, is_error: bool, error: &Error) -> &mut Self {
        let label = if is_error {
            (RED.bold(), "error")
        } else {
            (YELLOW.bold(), "warning")
        };
        self.parts(&[label, (BOLD, ": "), (BOLD, &error.message)]);
        for note in &error.notes {
            self.line(format!("  {note}"));
        }
        for help in &error.help {
            let help = for_reader(&format!(": {help}"), lasting_path);
            self.parts(&[(CYAN.bold(), "help"), (PLAIN, &help)]);
        }
        self
    }

    /// Adds what another renderer has already made safe and coloured.
    pub fn rendered(&mut self, text: &str) -> &mut Self {
        self.0.extend([text, "\n"]);
        self
    }

    pub fn print(&self) {
        send(anstream::stdout(), &self.0);
    }

    /// Through the user's pager, where there is a terminal. What a pager fails to show is printed.
    pub fn page(&self) {
        let is_shown = is_interactive() && self.through_pager().is_some();
        if !is_shown {
            self.print();
        }
    }

    fn through_pager(&self) -> Option<()> {
        let is_capable = std::env::var("TERM").is_ok_and(|name| !name.is_empty() && name != "dumb");
        let pager = match std::env::var("PAGER") {
            Ok(pager) if !pager.trim().is_empty() => pager,
            Err(_) if is_capable => "less".to_owned(),
            _ => return None,
        };
        let mut command = crate::process::shell(&pager);
        command.stdin(Stdio::piped());
        // Less must show colours, and wrap a long line, whose end could otherwise lie off the screen.
        let own = std::env::var("LESS").unwrap_or_else(|_| "-FX".to_owned());
        let mut child = command.env("LESS", format!("{own} -R -+S")).spawn().ok()?;
        let colours = anstream::AutoStream::choice(&std::io::stdout());
        let input: Box<dyn Write> = Box::new(child.stdin.take()?);
        send(anstream::AutoStream::new(input, colours), &self.0);
        child.wait().ok()?.success().then_some(())
    }

    /// To standard error, so that standard output holds the result alone.
    pub fn tell(&self) {
        send(anstream::stderr(), &self.0);
    }
}

/// The reader may leave before the end, as `head` does, and there is nowhere else to tell of that.
fn send(mut stream: impl Write, bytes: impl AsRef<[u8]>) {
    let _ = stream.write_all(bytes.as_ref());
}

/// Whether a person is there to read and to answer.
pub fn is_interactive() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

pub fn say(line: impl AsRef<str>) {
    Page::default().line(line).print();
}

pub fn tell(line: impl AsRef<str>) {
    Page::default().line(line).tell();
}

pub fn error(error: &Error) {
    Page::default().problem(true, error).tell();
}

pub fn warn(error: &Error) {
    Page::default().problem(false, error).tell();
}

/// Output that is our own, or is for another program.
pub fn raw(bytes: &[u8]) {
    send(std::io::stdout(), bytes);
}

/// JSON in which unseen characters are escapes, so that it is safe in a terminal too.
pub fn json(value: &impl serde::Serialize) {
    raw(base::text::json_escaping(value, |_| false).as_bytes());
}

pub fn prompt(question: impl Display) {
    let question = question.to_string();
    send(
        anstream::stderr(),
        format!("{BOLD}{}{BOLD:#} ", visible(&question)),
    );
}

/// Asks for one line. `None` at the end of input.
pub fn ask(question: impl Display) -> Option<String> {
    prompt(question);
    let mut answer = String::new();
    match std::io::stdin().lock().read_line(&mut answer) {
        Ok(0) | Err(_) => None,
        Ok(_) => Some(answer.trim().to_owned()),
    }
}

/// A bar that shows only in a terminal, and leaves nothing behind.
pub fn progress(noun: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{bar:30}} {{pos}}/{{len}} {noun}"));
    let bar = ProgressBar::new(0).with_finish(indicatif::ProgressFinish::AndClear);
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

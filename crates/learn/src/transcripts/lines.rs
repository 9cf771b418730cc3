//! A file with one JSON record a line, read a line at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde_json::Value;
use system::disk;

use super::{Search, Session};

/// A longer record holds a tool's output or a picture, and is skipped.
const LINE_BYTES: u64 = 8 << 20;

/// What a reader makes of one record.
pub enum Seen {
    /// It was understood, or is of a kind that does not matter.
    Fine,
    /// It is of a kind that matters, and lacks what that kind has.
    Odd,
    /// It shows that the file is of another repository, or of a subagent.
    Foreign,
}

/// One client's way to read its records.
pub trait Reader {
    fn take(&mut self, record: &Value, search: &mut Search) -> Seen;

    /// `None` if no record said whose conversation this is.
    fn finish(self) -> Option<Session>;
}

pub fn read(file: &Path, mut reader: impl Reader, search: &mut Search) {
    let mut lines = match disk::without_waiting().read(true).open(file) {
        Ok(opened) => BufReader::new(opened),
        Err(error) => return search.skip(file, error),
    };
    let (mut line, mut all, mut odd) = (Vec::new(), 0, 0);
    loop {
        match next_line(&mut lines, &mut line) {
            Ok(0) => break,
            Ok(_) => {}
            Err(error) => return search.skip(file, error),
        }
        let text = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&line);
        if text.trim_ascii().is_empty() {
            continue;
        }
        all += 1;
        match serde_json::from_slice(text).map(|record| reader.take(&record, search)) {
            Ok(Seen::Fine) => {}
            Ok(Seen::Foreign) => return,
            Ok(Seen::Odd) | Err(_) => odd += 1,
        }
    }
    match reader.finish() {
        Some(session) => {
            search.skip_records(file, odd);
            (search.take)(session);
        }
        None if all > 0 => search.skip_file(file),
        None => {}
    }
}

/// A line over the limit is cut there, and so is no JSON.
fn next_line(lines: &mut BufReader<File>, line: &mut Vec<u8>) -> io::Result<usize> {
    line.clear();
    let length = lines.by_ref().take(LINE_BYTES).read_until(b'\n', line)?;
    if !line.ends_with(b"\n") {
        lines.skip_until(b'\n')?;
    }
    Ok(length)
}

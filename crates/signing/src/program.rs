//! Running a program that signs.

use std::io::{self, Write};
use std::process::{Command, Stdio};

/// What a program prints for some input, or `None` if it fails. It keeps our terminal, since it may
/// ask for a passphrase there.
pub fn answer_of(mut command: Command, input: &[u8]) -> io::Result<Option<Vec<u8>>> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn()?;
    let written = child.stdin.take().map(|mut pipe| pipe.write_all(input));
    let output = child.wait_with_output()?;
    let has_succeeded = output.status.success() && matches!(written, Some(Ok(())));
    Ok(has_succeeded.then_some(output.stdout))
}

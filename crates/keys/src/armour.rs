//! Finds the OpenPGP data in a file, and says what is damaged.
//!
//! The library's reader passes over what it cannot read, and that could be a revocation.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

const BEGIN: &str = "-----BEGIN PGP ";
const END: &str = "-----END PGP ";

/// The binary form of each block in a file.
#[derive(Default)]
pub struct Blocks {
    pub data: Vec<Vec<u8>>,
    pub problems: Vec<&'static str>,
}

impl Blocks {
    pub fn read(file: &[u8]) -> Self {
        let mut blocks = Self::default();
        let text = String::from_utf8_lossy(file);
        if text.contains(BEGIN) {
            blocks.read_armour(&text);
        } else if is_binary(file) {
            blocks.data.push(file.to_vec());
        } else {
            blocks.problems.push("it holds no OpenPGP data");
        }
        blocks
    }

    fn read_armour(&mut self, text: &str) {
        let mut parts = text.split(BEGIN);
        self.pass_over(parts.next().unwrap_or_default());
        for part in parts {
            let (block, prose) = part.split_once(END).unwrap_or_else(|| {
                self.problems.push("an armoured block has no END line");
                (part, "")
            });
            self.decode(block);
            self.pass_over(prose);
        }
    }

    /// Prose between blocks is fine, unless it looks like more OpenPGP data.
    fn pass_over(&mut self, prose: &str) {
        if prose.contains(END) {
            self.problems.push("an armoured block has no BEGIN line");
        }
        if is_binary(prose.as_bytes()) {
            self.problems.push("it mixes binary data with armour");
        }
    }

    fn decode(&mut self, block: &str) {
        let mut body = String::new();
        let mut checksum = None;
        // The first line is the rest of the BEGIN line, and only a header has a colon.
        for line in block.split(['\r', '\n']).skip(1).map(str::trim) {
            if line.len() == 5 && line.starts_with('=') {
                checksum = line.strip_prefix('=');
            } else if !line.contains(':') {
                body.push_str(line);
            }
        }
        let Ok(data) = STANDARD.decode(body) else {
            self.problems.push("an armoured block is not valid base64");
            return;
        };
        let [_, expected @ ..] = crc24(&data).to_be_bytes();
        if checksum.is_some_and(|stated| stated != STANDARD.encode(expected)) {
            self.problems.push("an armoured block fails its checksum");
        }
        self.data.push(data);
    }
}

/// The armour's checksum, from section 6.1 of RFC 9580.
fn crc24(data: &[u8]) -> u32 {
    let mut crc = 0xB7_04CE;
    for byte in data {
        crc ^= u32::from(*byte) << 16;
        for _ in 0..8 {
            crc = (crc << 1) ^ ((crc >> 23) * 0x186_4CFB);
        }
    }
    crc
}

/// Every key and signature states its version in a byte below the tab, which prose never holds.
fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().any(|&byte| byte < b'\t')
}

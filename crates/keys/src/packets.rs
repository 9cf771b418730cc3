//! Splits a file into OpenPGP packets, keeping all that comes before any damage.

use sequoia_openpgp::packet::Tag;
use sequoia_openpgp::parse::{Dearmor, PacketParserBuilder, PacketParserResult, Parse};
use sequoia_openpgp::{Packet, Result};

use super::armour::Blocks;
use super::panics::contain;

/// The packets of each block in a file.
pub struct Packets {
    pub blocks: Vec<Vec<Packet>>,
    pub problems: Vec<&'static str>,
}

impl Packets {
    pub fn read(file: &[u8]) -> Self {
        let Blocks { data, mut problems } = Blocks::read(file);
        let mut blocks = Vec::new();
        for bytes in data {
            let mut packets = Vec::new();
            let outcome = contain(|| parse(&bytes, &mut packets));
            if !matches!(outcome, Some(Ok(()))) || packets.is_empty() {
                problems.push("a block is empty, cut short or not OpenPGP data");
            }
            blocks.push(packets);
        }
        Self { blocks, problems }
    }
}

fn parse(bytes: &[u8], packets: &mut Vec<Packet>) -> Result<()> {
    // Keys and detached signatures are flat, so nothing is unpacked or hashed on the way.
    let mut next = PacketParserBuilder::from_bytes(bytes)?
        .dearmor(Dearmor::Disabled)
        .max_recursion_depth(0)
        .automatic_hashing(false)
        .build()?;
    while let PacketParserResult::Some(mut parser) = next {
        // Only its first byte tells why the library could not read a subkey.
        if matches!(&parser.packet, Packet::Unknown(unread) if unread.tag() == Tag::PublicSubkey) {
            parser.buffer_unread_content()?;
        }
        // A trust packet is gpg's private note of what it has checked, and anyone can write one.
        let means_nothing = matches!(
            parser.packet,
            Packet::Trust(_) | Packet::Marker(_) | Packet::Padding(_)
        );
        // The packet is taken first, because moving on fails if the next one is damaged.
        if !means_nothing {
            packets.push(parser.packet.clone());
        }
        (_, next) = parser.next()?;
    }
    Ok(())
}

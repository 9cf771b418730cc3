//! Sixteen bytes that the processor looks at in one step. Each answer has a bit for each byte,
//! with the first byte's the lowest.

use wide::i8x16;

pub const BLOCK: usize = 16;

/// Its bytes are signed, so all that is not ASCII is below zero.
#[derive(Clone, Copy)]
pub struct Block(i8x16);

impl Block {
    /// `None` if there are too few bytes.
    #[inline(always)]
    pub fn at(bytes: &[u8]) -> Option<Self> {
        let bytes: [u8; BLOCK] = *bytes.first_chunk()?;
        Some(Self(wide::bytemuck::cast(bytes)))
    }

    #[inline(always)]
    pub fn is(self, byte: u8) -> u16 {
        self.0.simd_eq(all(byte)).to_bitmask() as u16
    }

    #[inline(always)]
    pub fn is_printable(self) -> u16 {
        self.within(b' ', b'~').to_bitmask() as u16
    }

    #[inline(always)]
    pub fn in_lower_case(self) -> [u8; BLOCK] {
        wide::bytemuck::cast(self.0 | (self.within(b'A', b'Z') & all(b'a' - b'A')))
    }

    #[inline(always)]
    fn within(self, first: u8, last: u8) -> i8x16 {
        self.0.simd_gt(all(first - 1)) & self.0.simd_lt(all(last + 1))
    }
}

#[inline(always)]
fn all(byte: u8) -> i8x16 {
    i8x16::splat(byte.cast_signed())
}

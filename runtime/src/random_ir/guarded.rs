//! Bytes next to a page that may not be touched, so that a stray load stops the test too.

use memmap2::MmapMut;
use std::ops::Range;

/// A multiple of every system's page size.
const PAGE: usize = 1 << 16;

pub struct Guarded {
    memory: MmapMut,
    range: Range<usize>,
}

impl Guarded {
    /// The page follows the bytes, or else comes before them.
    pub fn new(bytes: &[u8], is_followed: bool) -> Self {
        let room = bytes.len().next_multiple_of(PAGE);
        let mut memory = MmapMut::map_anon(room + 2 * PAGE).unwrap();
        let start = PAGE + if is_followed { room - bytes.len() } else { 0 };
        memory[start..][..bytes.len()].copy_from_slice(bytes);
        #[cfg(target_os = "linux")]
        for page in [0, PAGE + room] {
            // SAFETY: the page is part of the mapping, and nothing refers to it.
            assert_eq!(unsafe { libc::mprotect(memory.as_mut_ptr().add(page).cast(), PAGE, libc::PROT_NONE) }, 0);
        }
        Self { memory, range: start..start + bytes.len() }
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        &mut self.memory[self.range.clone()]
    }
}

//! How the runtime and generated code call each other.
//!
//! A function is `fn(frame: *mut u64) -> u64`, by the System V convention on x86-64 and C's elsewhere. The frame is
//! aligned to 64 bytes. The constants here are positions in it, in words.

use crate::ir::{FaultData, Function, Op};

/// The address of `fn(context, frame) -> status`, which runs the dispatch that is described at [`EXCHANGE`].
pub const CALLBACK: usize = 0;
/// The callback's first argument.
pub const CONTEXT: usize = 1;
/// The address of a table with the address of each memory that is not private.
pub const MEMORIES: usize = 2;
/// The address of a table with the size of each slice, in bytes.
pub const SIZES: usize = 3;
/// 1 if a dispatch writes too much for the caches, and otherwise 0. With 1, the caller must order its stores afterwards.
pub const STREAMS: usize = 4;
/// The start of the words that pass everything else:
/// - on entry, `start, end` for each dimension, and then the arguments;
/// - to the callback, the function's number, whether it is the general variant, and then its words on entry;
/// - with [`FINISHED`], the results;
/// - with [`FAULTED`], the fault's number, an index for each dimension, and then the `Assert`'s arguments.
pub const EXCHANGE: usize = 5;

/// How many copies there are of a table that stands for an [`Accumulator`](super::Accumulator). Neighbouring lanes update
/// different ones, so that equal indices do not wait for each other. The word before the table is the number of bytes
/// from each copy to the next, which is zero if they are all one.
pub const TABLE_COPIES: usize = 4;

/// The status of a call that did all its work.
pub const FINISHED: u64 = 0;
/// The status of a call that stopped at a failed `Assert`.
pub const FAULTED: u64 = 1;
/// The status of a callback that failed, and of the call that made it.
pub const ABORTED: u64 = 2;

/// The size of the largest register, and so the alignment of everything in a frame.
const ALIGNMENT: usize = 64;

/// Hands out the parts of a frame.
pub(super) struct Frame {
    lane_scratch: usize,
    bytes: usize,
}

impl Frame {
    pub fn new(function: &Function, dimensions: usize) -> Self {
        let mut words = 1 + dimensions + FaultData::MAX_ARGUMENTS;
        words = words.max(2 + dimensions + function.body.params.len()).max(function.results.len());
        function.walk(&function.body.insts, &mut |_, data| {
            if let Op::Dispatch { .. } = data.op {
                words = words.max(2 + data.operands.len());
            }
        });
        let mut frame = Self { lane_scratch: 0, bytes: 0 };
        frame.reserve(8 * (EXCHANGE + words));
        // Room for three values of the widest type in the widest gang.
        frame.lane_scratch = frame.reserve(3 * Self::SCRATCH_SLOT) as usize;
        frame
    }

    /// The distance between the values that fit at [`Frame::lane_scratch`].
    pub const SCRATCH_SLOT: usize = 8 * super::gang::MAX_LANES;

    /// Where vectors are put, to be worked on one lane at a time.
    pub fn lane_scratch(&self) -> i32 {
        self.lane_scratch as i32
    }

    /// The offset of `bytes` new bytes.
    pub fn reserve(&mut self, bytes: usize) -> u64 {
        let start = self.bytes;
        self.bytes += bytes.next_multiple_of(ALIGNMENT);
        start as u64
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

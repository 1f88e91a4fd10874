//! The *log*: a slice of `u32` after the kernel's own, in which each `print!` leaves a record for the host to format.
//!
//! It is written with ordinary instructions, so no back end knows of it. A record is the number of its [`Print`], the
//! number of printing parallel loops that have ended, the indices of its iteration, and its values. A scalar of 64
//! bits takes two words, the low one first.

use super::*;
use BinaryOp::{Add, Shr};
use Scalar::{U32, U64};

/// The words of the header, which are zero at first.
const USED: u32 = 0;
const DROPPED_LOW: u32 = 1;
const DROPPED_HIGH: u32 = 2;

/// One `print!` or one of its kin, as one chain of calls reaches it.
#[derive(Clone, Debug)]
pub struct Print {
    /// The user's line.
    pub location: Location,
    /// Whether it goes to the standard error stream.
    pub is_error: bool,
    /// Whether a newline follows its text.
    pub ends_line: bool,
    /// How many indices its iteration has.
    pub dimensions: usize,
    /// The types of its values.
    pub values: Vec<Scalar>,
    /// Makes its text.
    pub render: Render,
}

/// What a launch has left in its log.
#[derive(Clone, Copy, Debug)]
pub struct Log {
    /// How many words of records follow the header, at most.
    pub words: usize,
    /// How many prints found it full.
    pub dropped: u64,
}

impl Log {
    /// No record starts after this many bytes of them.
    pub const CAP_BYTES: u32 = 4 << 20;
    /// The most scalars that one print may show.
    pub const MAX_SHOWN: usize = 256;
    /// The words before the first record.
    pub const HEADER: usize = 3;
    /// The length of the slice, in which the longest record fits wherever it may start.
    pub const LEN: usize = Self::HEADER + Self::CAP_WORDS as usize + 1 + 2 * (1 + 3 + Self::MAX_SHOWN);
    const CAP_WORDS: u32 = Self::CAP_BYTES / 4;

    /// Reads the header.
    pub fn new(header: &[u32]) -> Self {
        let [used, low, high] = [USED, DROPPED_LOW, DROPPED_HIGH].map(|word| u64::from(header[word as usize]));
        Self { words: (used as usize).min(Self::LEN - Self::HEADER), dropped: high << 32 | low }
    }

    /// Each print that was made, with the bits of its values, as if the iterations had run one after another.
    pub fn records<'a>(prints: &'a [Print], words: &[u32]) -> Vec<(&'a Print, Vec<u64>)> {
        let (mut records, mut rest) = (Vec::new(), words);
        while words.len() - rest.len() < Self::CAP_WORDS as usize
            && let Some(&number) = rest.split_off_first()
        {
            let mut take = |scalar: Scalar| {
                let words = rest.split_off(..words_in(scalar) as usize).expect("a whole record");
                words.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word))
            };
            let print = &prints[number as usize];
            let order: SmallVec<[u64; 4]> = (0..=print.dimensions).map(|_| take(U64)).collect();
            records.push((order, (print, print.values.iter().map(|&scalar| take(scalar)).collect())));
        }
        records.sort_by(|(a, _), (b, _)| a.cmp(b));
        records.into_iter().map(|(_, record)| record).collect()
    }
}

fn words_in(scalar: Scalar) -> u32 {
    scalar.bytes().div_ceil(4)
}

impl Builder {
    /// Adds a record of these scalars to the log, or counts it as dropped.
    pub fn log(&mut self, log: Memory, record: &[Value]) {
        let len: u32 = record.iter().map(|&value| words_in(self.ty(value).scalar)).sum();
        let done = self.open_block();
        // The count must stop growing once the log is full, or it could wrap.
        let used = self.on_header(log, USED, None);
        let may_fit = self.compare_int(CompareOp::Lt, used, Log::CAP_WORDS);
        let outer = self.open_if(may_fit);
        let start = self.on_header(log, USED, Some(len));
        let fits = self.compare_int(CompareOp::Lt, start, Log::CAP_WORDS);
        let inner = self.open_if(fits);
        let (start, mut positions) = (self.cast(start, U64), Log::HEADER as u32..);
        for &value in record {
            let bits = self.word(value);
            for (half, position) in (0..words_in(self.ty(value).scalar)).zip(&mut positions) {
                let shifted = self.binary_int(Shr, bits, 32 * half);
                let word = self.cast(shifted, U32);
                self.effect(Op::Store(word_at(log, position)), &[start, word]);
            }
        }
        self.break_to(done, &[]);
        self.close_one_armed(inner);
        self.close_one_armed(outer);

        let dropped = self.on_header(log, DROPPED_LOW, Some(1));
        let carries = self.compare_int(CompareOp::Eq, dropped, u32::MAX);
        let carry = self.open_if(carries);
        self.on_header(log, DROPPED_HIGH, Some(1));
        self.close_one_armed(carry);
        self.break_to(done, &[]);
        self.close();
    }

    /// Gives a word of the header, and in the same step adds any `amount` to it.
    fn on_header(&mut self, log: Memory, word: u32, amount: Option<u32>) -> Value {
        let mut operands = vec![self.int(U64, 0)];
        operands.extend(amount.map(|amount| self.int(U32, amount)));
        let op = amount.map_or(AtomicOp::Load, |_| AtomicOp::Update(Add));
        self.op(Op::Atomic(op, word_at(log, word)), &operands, U32)
    }
}

fn word_at(memory: Memory, position: u32) -> Access {
    Access { memory, stride: 4, offset: 4 * position }
}

//! Lays out the buffers that have no binding of their own in a shader's pages.
//!
//! The largest are bound where they are. If pages are short, the others are *packed*: copied into one block before the
//! dispatch, and back afterwards. Should the dispatch not run, that puts back what was there, as the queue requires.

use super::bind::View;
use super::commands::Command;
use super::memory::whole_words;
use super::{Block, Gpu};
use std::cmp::Reverse;

/// A packed span starts at a multiple of this, the largest element of a page.
const PACKED_ALIGN: usize = 8;

/// Where the members of one space lie.
pub struct Layout {
    /// The members' whole words, joined where they touch, so that no word has two copies. The largest come first.
    spans: Vec<View>,
    /// How many of those are bound where they are.
    in_place: usize,
}

/// A layout's pages, and where each span has come to lie in them.
#[derive(Default)]
pub struct Mapping {
    pub pages: Vec<View>,
    spans: Vec<Placed>,
}

struct Placed {
    span: View,
    address: usize,
    /// The block and the byte of its copy, if it is packed.
    copy: Option<(Block, usize)>,
}

impl Layout {
    /// The one that copies least, unless `members` cannot fit so many pages.
    pub fn new<'a>(gpu: &Gpu, members: impl IntoIterator<Item = &'a View>, pages: usize) -> Option<Self> {
        let members = members.into_iter().filter(|member| !member.bytes.is_empty());
        let mut spans: Vec<View> = members.map(|member| member.with(whole_words(&member.bytes))).collect();
        spans.sort_by(|a, b| (a.memory(), a.bytes.start).cmp(&(b.memory(), b.bytes.start)));
        spans.dedup_by(|next, span| {
            let touches = next.memory() == span.memory() && next.bytes.start <= span.bytes.end;
            if touches {
                span.bytes.end = span.bytes.end.max(next.bytes.end);
            }
            touches
        });
        spans.sort_by_key(|span| Reverse(span.bytes.len()));
        let mut layout = Self { in_place: spans.len(), spans };
        while layout.pages(gpu) > pages {
            layout.in_place = layout.in_place.checked_sub(1)?;
        }
        Some(layout)
    }

    /// How many it fills.
    pub fn pages(&self, gpu: &Gpu) -> usize {
        let in_place = self.spans[..self.in_place].iter().map(|span| pages_of(gpu, span).count());
        in_place.sum::<usize>() + self.packed_bytes().div_ceil(gpu.sizes.page)
    }

    /// The size of the block that it needs. A shader needs something to bind even if all members are empty.
    pub fn packed_bytes(&self) -> usize {
        let packed = self.spans[self.in_place..].iter().map(|span| span.bytes.len().next_multiple_of(PACKED_ALIGN));
        if self.spans.is_empty() { PACKED_ALIGN } else { packed.sum() }
    }

    /// `packed` has [`Layout::packed_bytes`], unless those are none. Spare pages repeat the first.
    pub fn map(self, gpu: &Gpu, packed: Option<View>, pages: usize) -> Mapping {
        let (mut mapping, mut spans) = (Mapping::default(), self.spans.into_iter());
        for span in spans.by_ref().take(self.in_place) {
            let address = mapping.add_pages(gpu, &span);
            mapping.spans.push(Placed { span, address, copy: None });
        }
        if let Some(packed) = packed {
            let (start, mut at) = (mapping.add_pages(gpu, &packed), 0);
            for span in spans {
                let len = span.bytes.len().next_multiple_of(PACKED_ALIGN);
                mapping.spans.push(Placed { span, address: start + at, copy: Some((packed.block.clone(), at)) });
                at += len;
            }
        }
        mapping.pages.resize(pages, mapping.pages[0].clone());
        mapping
    }
}

/// The bindings that cover `span`. None crosses from one of its block's buffers to the next.
fn pages_of<'a>(gpu: &Gpu, span: &'a View) -> impl Iterator<Item = View> + use<'a> {
    let (page, bytes) = (gpu.sizes.page, &span.bytes);
    let lead = if span.block.piece(bytes).is_some() { gpu.lead(bytes) } else { bytes.start % page };
    (bytes.start - lead..bytes.end).step_by(page).map(move |start| span.with(start..bytes.end.min(start + page)))
}

impl Mapping {
    /// Gives the address of the span's first byte.
    fn add_pages(&mut self, gpu: &Gpu, span: &View) -> usize {
        let first = self.pages.len();
        self.pages.extend(pages_of(gpu, span));
        first * gpu.sizes.page + span.bytes.start - self.pages[first].bytes.start
    }

    /// The span that holds a member, unless that is empty.
    fn span_of(&self, member: &View) -> Option<&Placed> {
        let holds = |span: &View| span.memory() == member.memory() && span.bytes.contains(&member.bytes.start);
        self.spans.iter().find(|placed| !member.bytes.is_empty() && holds(&placed.span))
    }

    /// That of a member's first byte.
    pub fn address(&self, member: &View) -> usize {
        self.span_of(member).map_or(0, |placed| placed.address + member.bytes.start - placed.span.bytes.start)
    }

    /// What must come before the dispatch.
    pub fn copies_in(&self) -> impl Iterator<Item = Command> {
        self.spans.iter().filter_map(|Placed { span, copy, .. }| {
            let from = (span.block.clone(), span.bytes.start);
            Some(Command::Copy { from, to: copy.clone()?, bytes: span.bytes.len() })
        })
    }

    /// What must come after a dispatch that writes `member`.
    pub fn copy_back(&self, member: &View) -> Option<Command> {
        let (Placed { span, copy, .. }, words) = (self.span_of(member)?, whole_words(&member.bytes));
        let from = copy.clone().map(|(block, at)| (block, at + words.start - span.bytes.start))?;
        Some(Command::Copy { from, to: (member.block.clone(), words.start), bytes: words.len() })
    }
}

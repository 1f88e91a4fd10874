//! Elements seen as arrays, and arrays seen as their elements. Nothing is copied: only the indices change.

use super::value::{Grouping, Place};
use super::{Evaluator, Flow};
use crate::ir::{self, BinaryOp};

impl Evaluator<'_> {
    /// A slice of `count` arrays of `size` elements, which are known to be inside.
    pub(super) fn chunks(&mut self, elements: &Place, size: ir::Value, count: ir::Value) -> Flow<Place> {
        let (size, len) = (self.array_size(size), self.builder.binary(BinaryOp::Mul, size, count));
        self.grouped(elements, len, Grouping::Chunks(size), count)
    }

    /// A slice of the elements of `arrays`, which each have `size`.
    pub(super) fn flattened(&mut self, arrays: &Place, size: ir::Value) -> Flow<Place> {
        let count = self.len(arrays)?;
        let (size, len) = (self.array_size(size), self.builder.binary(BinaryOp::Mul, size, count));
        self.grouped(arrays, count, Grouping::Flattened(size), len)
    }

    fn array_size(&self, size: ir::Value) -> usize {
        self.builder.known(size).expect("a constant length") as usize
    }

    /// The first `used` of `elements`, as a slice of `len` others.
    fn grouped(&mut self, elements: &Place, used: ir::Value, grouping: Grouping, len: ir::Value) -> Flow<Place> {
        let start = self.index(0);
        let elements = self.subslice(elements, start, used)?;
        self.project(&elements, &|_, elements| {
            Ok(Some(Place::Slice { whole: Place::Grouped(elements.clone().into(), grouping).into(), start, len }))
        })
    }

    pub(super) fn find_grouped(
        &mut self,
        elements: &Place,
        grouping: Grouping,
        index: ir::Value,
    ) -> Flow<Option<Place>> {
        match grouping {
            Grouping::Array(_) => self.find_element(elements, index),
            Grouping::Chunks(size) => {
                let (start, len) = (self.builder.binary_int(BinaryOp::Mul, index, size as u64), self.index(size));
                Ok(Some(Place::Grouped(self.subslice(elements, start, len)?.into(), Grouping::Array(size))))
            }
            Grouping::Flattened(0) => Ok(None),
            Grouping::Flattened(size) => {
                // In memory the arrays follow each other, so an index can run past the first and stay affine.
                let (row, column) = if is_argument(elements) && self.builder.known(index).is_none() {
                    (self.index(0), index)
                } else {
                    let [row, column] =
                        [BinaryOp::Div, BinaryOp::Rem].map(|op| self.builder.binary_int(op, index, size as u64));
                    (row, column)
                };
                self.find_element(elements, row)?.map_or(Ok(None), |array| self.find_element(&array, column))
            }
        }
    }
}

fn is_argument(elements: &Place) -> bool {
    match elements {
        Place::Slice { whole, .. } | Place::Grouped(whole, _) => is_argument(whole),
        _ => matches!(elements, Place::Memory { .. }),
    }
}

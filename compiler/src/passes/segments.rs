//! Finds a loop over a flattened array, which divides its index by a width to get a row and a column.
//!
//! Between two multiples of the width, the row is uniform and the column affine.

use super::{Copier, linear::Forms};
use crate::ir::*;

pub struct Segments {
    /// Takes an iteration's parameters and gives the width as a `U64`. It ignores the last index.
    pub width: Function,
    /// Takes one more parameter, which must be that index divided by the width.
    pub iteration: Function,
    /// Neither the index nor the width may be larger than this.
    pub greatest: u64,
}

/// `index` is the position of the last index among `source`'s parameters. A constant width must be `least` or more.
pub fn find_segments(source: &Function, index: usize, least: u64) -> Option<Segments> {
    let (mut forms, mut found) = (Forms::new(source, index), None);
    let divisor = |forms: &Forms, data: &InstData| match (&data.op, &data.operands[..]) {
        (Op::Binary(BinaryOp::Div | BinaryOp::Rem), &[a, b]) if forms.moving(a)?.is_bare() && forms.is_invariant(b) => {
            Some(b)
        }
        _ => None,
    };
    source.walk(&source.body.insts, &mut |_, data| {
        if data.results.len() == 1 && !forms.derive(data) {
            let is_wide = |&width: &Value| source.int_constant(width).is_none_or(|width| width >= least.into());
            found = found.or(divisor(&forms, data).filter(is_wide));
        }
    });
    let (width, scalar) = found.map(|width| (width, source.ty(width).scalar))?;

    let mut builder = Builder::new(source.name);
    let params = builder.parameters_like(source);
    let wide = forms.invariant(&mut builder, width, &params);
    let wide = builder.cast(wide, Scalar::U64);
    builder.break_to(Label::FUNCTION, &[wide]);
    let width_of = builder.finish(vec![Scalar::U64.into()]);

    let (mut builder, mut copier) = (Builder::new(source.name), Copier::new(source));
    let (params, row) = (builder.parameters_like(source), builder.parameter(Scalar::U64));
    copier.redirect(Label::FUNCTION, Label::FUNCTION);
    copier.region(&mut builder, &source.body, &params, &mut |_, builder, data, operands| {
        divisor(&forms, data).filter(|&other| other == width)?;
        let row = builder.cast(row, scalar);
        let first = builder.binary(BinaryOp::Mul, row, operands[1]);
        let column = builder.binary(BinaryOp::Sub, operands[0], first);
        Some([if data.op == Op::Binary(BinaryOp::Div) { row } else { column }].into_iter().collect())
    });
    let greatest = scalar.greatest().min(1 << 62) as u64;
    Some(Segments { width: width_of, iteration: builder.finish(Vec::new()), greatest })
}

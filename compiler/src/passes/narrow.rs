//! Does arithmetic on widened integers in the narrowest type that its range allows, so that more lanes fit a register.

use super::rewrite;
use crate::ir::*;
use BinaryOp::*;
use cranelift_entity::SecondaryMap;

pub fn narrow_integers(source: &Function) -> Function {
    let mut ranges = Ranges { source, known: SecondaryMap::new() };
    rewrite(source, |_, builder, data, operands| {
        let &[result] = &data.results[..] else { return None };
        ranges.known[result] = ranges.of_result(data);
        narrow(builder, &ranges, data, operands).map(|value| [value].into_iter().collect())
    })
}

/// The least and greatest value that an integer can have.
type Range = (i128, i128);

fn hull(values: impl IntoIterator<Item = i128>) -> Range {
    values.into_iter().fold((i128::MAX, i128::MIN), |(low, high), value| (low.min(value), high.max(value)))
}

fn fits((low, high): Range, scalar: Scalar) -> bool {
    scalar.least() <= low && high <= scalar.greatest()
}

struct Ranges<'a> {
    source: &'a Function,
    known: SecondaryMap<Value, Option<Range>>,
}

impl Ranges<'_> {
    fn get(&self, value: Value) -> Range {
        let scalar = self.source.ty(value).scalar;
        self.known[value].unwrap_or((scalar.least(), scalar.greatest()))
    }

    /// The range of an integer result, if it is known not to wrap.
    fn of_result(&self, data: &InstData) -> Option<Range> {
        let scalar = self.source.ty(data.results[0]).scalar;
        if !scalar.is_int() || data.operands.iter().any(|&operand| self.source.ty(operand).scalar.is_float()) {
            return None;
        }
        let ranges: smallvec::SmallVec<[Range; 4]> = data.operands.iter().map(|&operand| self.get(operand)).collect();
        let range = match (&data.op, &ranges[..]) {
            (&Op::Const(bits), _) => hull([scalar.to_int(bits)]),
            (Op::Cast | Op::Splat | Op::Extract(_), &[range]) => range,
            (Op::Select, &[_, (a, b), (c, d)]) => hull([a, b, c, d]),
            (Op::Unary(UnaryOp::Neg), &[(low, high)]) => (-high, -low),
            (Op::Unary(UnaryOp::Abs), &[(low, high)]) => (0, high.max(-low)),
            (&Op::Binary(op), &[(a, b), (c, d)]) => {
                let corners = |f: &dyn Fn(i128, i128) -> i128| hull([f(a, c), f(a, d), f(b, c), f(b, d)]);
                let is_shift = c >= 0 && d < scalar.bits().into();
                match op {
                    Add => (a + c, b + d),
                    Sub => (a - d, b - c),
                    Mul => corners(&i128::saturating_mul),
                    Min => corners(&i128::min),
                    Max => corners(&i128::max),
                    Div if c > 0 => corners(&|x, y| x / y),
                    Rem if c > 0 => (a.clamp(1 - d, 0), b.clamp(0, d - 1)),
                    Shl if is_shift => corners(&|x, y| x.saturating_mul(1 << y)),
                    Shr if is_shift => corners(&|x, y| x >> y),
                    And if a >= 0 && c >= 0 => (0, b.min(d)),
                    And if c >= 0 => (0, d),
                    Or | Xor if a >= 0 && c >= 0 => (0, (b.max(d) as u128 + 1).next_power_of_two() as i128 - 1),
                    _ => return None,
                }
            }
            _ => return None,
        };
        fits(range, scalar).then_some(range)
    }
}

/// The narrow integer that `value` is a cast of.
fn before_widening(builder: &Builder, value: Value) -> Option<Value> {
    let (Op::Cast, &[source]) = builder.function().definition(value)? else { return None };
    let from = builder.ty(source).scalar;
    (!from.is_float() && from.bytes() < builder.ty(value).scalar.bytes()).then_some(source)
}

fn narrow(builder: &mut Builder, ranges: &Ranges, data: &InstData, operands: &[Value]) -> Option<Value> {
    let (result, ty) = (data.results[0], ranges.source.ty(data.results[0]));
    let skipped = usize::from(data.op == Op::Select);
    let (old, new) = (data.operands.get(skipped..)?, &operands[skipped..]);
    let wide = builder.ty(*new.first()?).scalar;
    let range = match data.op {
        _ if !wide.is_int() => return None,
        Op::Compare(_) => None,
        Op::Unary(_) | Op::Binary(_) | Op::Select => Some(ranges.known[result]?),
        _ => return None,
    };
    // Narrowing an operand that is really wide would cost more than it saves.
    let sources = new.iter().filter(|&&value| builder.function().constant(value).is_none());
    let Some(sources) = sources.map(|&value| before_widening(builder, value)).collect::<Option<Values>>() else {
        return narrow_bounds_check(builder, data, operands);
    };
    let least_bytes = sources.iter().map(|&source| builder.ty(source).scalar.bytes()).max()?;
    let all = hull(old.iter().map(|&value| ranges.get(value)).chain(range).flat_map(|(low, high)| [low, high]));
    let is_shift = matches!(data.op, Op::Binary(Shl | Shr));
    // Bytes are left out, since machines lack so much for them.
    let narrow = [Scalar::I16, Scalar::U16, Scalar::I32, Scalar::U32].into_iter().find(|&narrow| {
        (least_bytes..wide.bytes()).contains(&narrow.bytes())
            && fits(all, narrow)
            && (!is_shift || ranges.get(old[1]).1 < narrow.bits().into())
    })?;
    let cut: Values =
        operands[..skipped].iter().copied().chain(new.iter().map(|&value| builder.cast(value, narrow))).collect();
    Some(match range {
        Some(_) => {
            let value = builder.op(data.op.clone(), &cut, ty.with(narrow));
            builder.cast(value, ty.scalar)
        }
        None => builder.op(data.op.clone(), &cut, ty),
    })
}

/// `index as usize < len` in the index's own type, for a length that is the same in all iterations.
fn narrow_bounds_check(builder: &mut Builder, data: &InstData, operands: &[Value]) -> Option<Value> {
    let (Op::Compare(CompareOp::Lt), &[index, len]) = (&data.op, operands) else { return None };
    let index = before_widening(builder, index).filter(|_| builder.ty(len) == Scalar::U64.into())?;
    let scalar = builder.ty(index).scalar;
    if builder.function().definition(len).is_some() || !scalar.is_int() || scalar.is_signed() {
        return None;
    }
    let limit = builder.int(Scalar::U64, scalar.greatest());
    let (is_long, short) = (builder.compare(CompareOp::Lt, limit, len), builder.binary(Min, len, limit));
    let short = builder.cast(short, scalar);
    let is_below = builder.compare(CompareOp::Lt, index, short);
    Some(builder.binary(Or, is_below, is_long))
}

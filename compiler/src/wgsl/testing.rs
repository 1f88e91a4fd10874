//! Runs routines in the interpreter, against the host's arithmetic.

use super::{format::Format, program::one, term::Term};
use crate::interpret::{Effects, Faulted, Interpreter, Scalars};
use crate::{ir::*, passes::rewrite};
use std::cell::RefCell;

/// How many sets of operands are tried on each kind of hardware.
const ROUNDS: usize = 10_000;

struct Pure;

impl Effects for Pure {
    type Error = Faulted;

    fn dispatch(&mut self, _: FunctionId, _: &[u64], _: &[u64]) -> Result<Scalars, Faulted> {
        unreachable!("a routine has no dispatch")
    }
}

pub fn evaluate(routine: &Function, operands: &[u64]) -> u64 {
    Interpreter::new(routine).call(operands, &mut Pure).unwrap()[0]
}

pub fn routine<const N: usize>(scalar: Scalar, formula: impl for<'b> Fn([Term<'b>; N]) -> Term<'b>) -> Function {
    let builder = RefCell::new(Builder::new("routine"));
    let params = [(); N].map(|()| builder.borrow_mut().parameter(scalar));
    let result = formula(params.map(|param| Term::new(&builder, param))).value;
    let mut builder = builder.into_inner();
    let ty = builder.ty(result);
    builder.break_to(Label::FUNCTION, &[result]);
    builder.finish(vec![ty])
}

/// `routine`, on hardware whose division and square root are `error` ULP out.
fn on_sloppy_hardware(routine: &Function, error: i64) -> Function {
    rewrite(routine, |_, builder, data, operands| {
        matches!(data.op, Op::Binary(BinaryOp::Div) | Op::Unary(UnaryOp::Sqrt)).then(|| {
            let ty = builder.ty(operands[0]);
            let exact = builder.op(data.op.clone(), operands, ty);
            let factor = builder.constant(ty, ty.scalar.round(1.0).wrapping_add_signed(error));
            one(builder.binary(BinaryOp::Mul, exact, factor))
        })
    })
}

/// Seeded operands, most of them awkward.
struct Operands {
    scalar: Scalar,
    state: u64,
}

impl Operands {
    fn random(&mut self) -> u64 {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        self.state ^ self.state >> 29
    }

    /// Any bits, with a run of zeros or ones at either end. Short significands make exact results and ties.
    fn bits(&mut self) -> u64 {
        let width = u64::from(self.scalar.bits());
        let bits = match self.random() % 3 {
            0 => self.random(),
            1 => self.random() << (self.random() % width),
            _ => (self.random() & self.scalar.ones()) >> (self.random() % width),
        };
        (if self.random().is_multiple_of(4) { !bits } else { bits }) & self.scalar.ones()
    }

    fn one(&mut self) -> u64 {
        let (scalar, bits) = (self.scalar, self.bits());
        if !scalar.is_float() {
            return bits;
        }
        let limits = [0.0, 0.5, 1.0, f32::MIN_POSITIVE.into(), f32::MAX.into(), f64::MIN_POSITIVE, f64::INFINITY];
        let limit = scalar.round(limits[self.random() as usize % limits.len()]);
        let fraction = (1 << (Format::of(scalar).precision - 1)) - 1;
        let size = match self.random() % 8 {
            0 => limit,
            1 => limit.wrapping_add(self.random() % 5).wrapping_sub(2),
            2 => limit.wrapping_add(bits >> 8).wrapping_sub(self.bits() >> 8),
            // These have a whole part and a fraction, or are near the limits of integers.
            3 | 4 => scalar.round(((self.random() % 68) as f64 - 2.0).exp2()) | bits & fraction,
            _ => bits,
        };
        (size ^ self.random() << (scalar.bits() - 1)) & scalar.ones()
    }

    /// In half of the sets, the last cancels the leading bits of the others' product.
    fn set<const N: usize>(&mut self) -> [u64; N] {
        let (scalar, mut set) = (self.scalar, [(); N].map(|()| self.one()));
        if let ([first, others @ .., last], 0) = (&mut set[..], self.random() % 2) {
            let product = others.iter().fold(*first, |product, &other| BinaryOp::Mul.apply(scalar, product, other));
            *last = UnaryOp::Neg.apply(scalar, product) ^ self.bits() >> (5 + self.random() % 59);
        }
        set
    }
}

/// Checks that `formula` of `scalar`s is `op`.
pub fn check<const N: usize>(op: Op, scalar: Scalar, formula: impl for<'b> Fn([Term<'b>; N]) -> Term<'b>) {
    let (routine, mut operands) = (routine(scalar, formula), Operands { scalar, state: 1 });
    let to = routine.results[0].scalar;
    for sloppy in [4, -8].map(|error| on_sloppy_hardware(&routine, error)) {
        let mut interpreter = Interpreter::new(&sloppy);
        for operands in std::iter::repeat_with(|| operands.set::<N>()).take(ROUNDS) {
            let (got, wanted) = (interpreter.call(&operands, &mut Pure).unwrap()[0], op.apply(scalar, to, &operands));
            let may_be_either_zero = matches!(op, Op::Binary(BinaryOp::Min | BinaryOp::Max));
            if got != wanted && !(may_be_either_zero && (got | wanted) << 1 == 0) {
                assert_eq!(to.show(got), to.show(wanted), "{op} of {:?}", operands.map(|bits| scalar.show(bits)));
            }
        }
    }
}

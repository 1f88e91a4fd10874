//! What the transcendental functions ask the front end, so as to choose their quickest form.

use super::storage::Site;
use super::syntax::MathsPrimitive;
use super::value::Value;
use super::{Evaluator, Flow};
use crate::ir::{self, FloatOp, Op};
use rustc_hash::FxHashMap;

/// Where each value has been given to `HasPartner` in this pass, with which flag.
pub(super) type Askers = FxHashMap<ir::Value, Vec<(Site, Option<u64>)>>;

impl Evaluator<'_> {
    pub(super) fn maths_primitive(&mut self, primitive: MathsPrimitive, operands: &[Value]) -> Flow<Value> {
        let (op, operands) = match primitive {
            MathsPrimitive::Has(arithmetic) => {
                return self.answer(self.audience.arithmetic(self.fast_math) >= arithmetic);
            }
            MathsPrimitive::IsConstant => return self.answer(self.builder.known(operands[0].leaf()).is_some()),
            MathsPrimitive::HasPartner => {
                let has_partner = self.has_partner(operands[0].leaf(), self.builder.known(operands[1].leaf()));
                return self.answer(has_partner);
            }
            MathsPrimitive::Exponent => (FloatOp::Exponent, operands),
            MathsPrimitive::Significand => (FloatOp::Significand, operands),
            MathsPrimitive::Scale => (FloatOp::Scale, operands),
            MathsPrimitive::Entry => {
                let entries = self.parts(&operands[1]);
                let entries = entries.iter().map(|entry| self.builder.known(entry.leaf()).expect("a constant entry"));
                (FloatOp::Entry(entries.collect()), &operands[..1])
            }
        };
        let operands: ir::Values = operands.iter().map(Value::leaf).collect();
        Ok(Value::Leaf(self.lanewise(Op::Float(op), &operands)))
    }

    fn answer(&mut self, holds: bool) -> Flow<Value> {
        Ok(Value::Leaf(self.truth(holds)))
    }

    /// The first of two partners learns of the second only in the next pass.
    fn has_partner(&mut self, value: ir::Value, flag: Option<u64>) -> bool {
        let askers = self.askers.entry(value).or_default();
        for &(other, _) in askers.iter().filter(|&&(_, other)| other != flag) {
            self.storage.partnered.insert(self.site);
            if self.storage.partnered.insert(other) {
                self.stale_read = Some(self.builder.location);
            }
        }
        askers.push((self.site, flag));
        self.storage.partnered.contains(&self.site)
    }
}

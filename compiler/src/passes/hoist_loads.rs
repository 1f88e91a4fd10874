//! Loads an iteration's own elements before a loop that would load them again and again, even under a branch.
//!
//! They are expected to lie inside their memories. Their checks stay where they are.

use super::{linear::Forms, rewrite};
use crate::{ir::*, lanes::retreat::Retreat};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

/// `index` is the position of the last index among `source`'s parameters. Gives `None` if there is no such load.
pub fn hoist_loads(module: &Module, source: &Function, index: usize, retreat: &Retreat) -> Option<Function> {
    let mut finder = Finder {
        module,
        forms: Forms::new(source, index),
        retreat,
        changed: source.contents(&source.body.insts).changed,
        loads: FxHashMap::default(),
    };
    finder.region(&source.body, None);
    let mut moved = FxHashMap::<Inst, Values>::default();
    (!finder.loads.is_empty()).then(|| {
        rewrite(source, |copier, builder, _, _| {
            for &load in finder.loads.get(&copier.current()).into_iter().flatten() {
                let (data, ty) = (&source[load], source.ty(source[load].results[0]));
                let (access, index) = (data.op.access()?, copier.recompute(builder, data.operands[0]));
                let size = builder.op(Op::Size(access.memory), &[], Scalar::U64);
                let padded = builder.binary_int(BinaryOp::Add, size, access.stride);
                let starts = builder.binary_int(BinaryOp::SaturatingSub, padded, access.offset + ty.bytes());
                let count = builder.binary_int(BinaryOp::Div, starts, access.stride);
                let is_inside = builder.compare(CompareOp::Lt, index, count);
                builder.effect(Op::Expect, &[is_inside]);
                moved.insert(load, builder.inst(data.op.clone(), &[index], &[ty]));
            }
            moved.remove(&copier.current())
        })
    })
}

struct Finder<'a> {
    module: &'a Module,
    forms: Forms<'a>,
    retreat: &'a Retreat,
    changed: EntitySet<Memory>,
    /// The loads that go before each loop.
    loads: FxHashMap<Inst, Vec<Inst>>,
}

impl Finder<'_> {
    /// `outermost` is the loop around `region` that its loads may leave.
    fn region(&mut self, region: &Region, mut outermost: Option<Inst>) {
        let source = self.forms.source;
        for &inst in &region.insts {
            let data = &source[inst];
            match (&data.op, outermost) {
                (&Op::Load(access), Some(outermost)) if self.is_own(access, data.operands[0]) => {
                    self.loads.entry(outermost).or_default().push(inst)
                }
                (&Op::Loop(label), None) if self.retreat.is_open_before(label) => {
                    self.region(&data.regions[0], Some(inst))
                }
                // Such a branch may be what keeps the loop away from a slice that is empty.
                (Op::If(_), _) if self.has_invariant_part(data.operands[0]) => {
                    data.regions.iter().for_each(|arm| self.region(arm, None));
                    outermost = outermost.filter(|_| !source.contents(&[inst]).can_be_left());
                }
                _ if data.regions.is_empty() && data.results.len() == 1 => _ = self.forms.derive(data),
                _ => data.regions.iter().for_each(|inner| self.region(inner, outermost)),
            }
        }
    }

    fn is_own(&self, access: Access, index: Value) -> bool {
        let is_slice = matches!(self.module.memories[access.memory].kind, MemoryKind::Argument { .. });
        is_slice && access.stride > 0 && !self.changed.contains(access.memory) && self.forms.moving(index).is_some()
    }

    /// Whether some of `condition` is the same in every round.
    fn has_invariant_part(&self, condition: Value) -> bool {
        let is_known = |&value: &Value| self.forms.is_invariant(value) || self.forms.get(value).is_some();
        match self.forms.source.definition(condition) {
            Some((Op::Binary(_) | Op::Unary(_), parts)) => parts.iter().any(|&part| self.has_invariant_part(part)),
            Some((Op::Compare(_), operands)) => operands.iter().all(is_known),
            _ => is_known(&condition),
        }
    }
}

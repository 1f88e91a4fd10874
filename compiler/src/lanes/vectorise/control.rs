//! Control flow under masks.
//!
//! An exit that all lanes take together stays a jump. At a divergent one, the lanes that are on leave their values at the
//! target and wait there, and control goes to the innermost *gate*: the next place where other lanes may be waiting.

use super::*;

/// Where lanes arrive at a target.
#[derive(Clone)]
pub struct Landing {
    /// The jump to it, unless it is divergent.
    jump: Option<Target>,
    slots: Vec<Slot>,
    /// The lanes that have arrived, if those may be fewer than `entered`.
    arrived: Option<Vec<Variable>>,
    entered: Mask,
}

/// The variables that hold one value, for each of its components.
#[derive(Clone)]
struct Slot {
    kind: SlotKind,
    variables: Vec<Vec<Variable>>,
}

#[derive(Clone, Copy)]
struct SlotKind {
    ty: Type,
    shape: Shape,
    interleaved: bool,
}

impl<'a> Vectoriser<'a, '_> {
    /// Runs the source's body, and gives its results.
    pub(super) fn call(&mut self) -> Vec<Lanes> {
        let shape = if self.gang.lanes > 1 { Shape::Varying } else { Shape::UNIFORM };
        let kind = |&ty: &Type| SlotKind { ty, shape, interleaved: false };
        let results: Vec<_> = self.source.results.iter().map(kind).collect();
        let source = self.source;
        self.land(Target::Break(Label::FUNCTION), &results, |this, target| {
            let label = this.builder().open_block();
            this.aim(target, Target::Break(label));
            this.region(&source.body);
            this.builder().close();
        })
    }

    pub(super) fn construct(&mut self, data: &'a InstData) {
        let label = data.op.label().expect("a construct");
        let kinds = self.kinds(Target::Break(label), &data.results);
        let results = self.land(Target::Break(label), &kinds, |this, target| match data.op {
            Op::Loop(_) => {
                this.start_walks(data);
                this.repeat(label, &data.operands, &data.regions[0])
            }
            Op::If(_) if this.shapes.get(data.operands[0]) != Shape::UNIFORM => this.both_arms(data),
            _ => {
                let condition = data.operands.first().map(|&condition| this.uniform(condition));
                let own = if let Some(condition) = condition {
                    this.builder().open_if(condition)
                } else {
                    this.builder().open_block()
                };
                this.aim(target, Target::Break(own));
                let mask = this.mask.clone();
                this.region(&data.regions[0]);
                if let Some(second) = data.regions.get(1) {
                    this.builder().open_else();
                    this.mask = mask;
                    this.region(second);
                }
                this.builder().close();
            }
        });
        self.bind(&data.results, results);
    }

    /// Those of the values that `target` receives. A mask has a lane for each iteration, so it blends only components.
    fn kinds(&self, target: Target, values: &[Value]) -> Vec<SlotKind> {
        let kind = |&value: &Value| SlotKind {
            ty: self.source.ty(value),
            shape: if self.interleaved.contains(value) { Shape::Varying } else { self.shapes.get(value) },
            interleaved: self.interleaved.contains(value) && !self.shapes.is_divergent(target),
        };
        values.iter().map(kind).collect()
    }

    fn bind(&mut self, values: &[Value], lanes: Vec<Lanes>) {
        values.iter().zip(lanes).for_each(|(&value, lanes)| self.values[value] = lanes);
    }

    fn region(&mut self, region: &'a Region) {
        for (position, &inst) in region.insts.iter().enumerate() {
            (self.region, self.ahead) = (&region.insts, &region.insts[position..]);
            if !self.builder().is_reachable() {
                return self.waiting.clear();
            }
            self.inst(inst);
        }
        self.store_waiting(|_| true);
        match &region.exit {
            Some(exit) if self.builder().is_reachable() => self.exit(exit, &self.mask.clone()),
            _ => self.abandon(),
        }
    }

    /// Runs `body`, and gives what has arrived at `target` once every lane has got there or gone past.
    fn land(&mut self, target: Target, kinds: &[SlotKind], body: impl FnOnce(&mut Self, Target)) -> Vec<Lanes> {
        let landing = self.prepare(target, kinds);
        if self.shapes.is_divergent(target) {
            self.wait_at(&landing, |this| body(this, target));
        } else {
            body(self, target);
        }
        self.resume(&landing)
    }

    /// Runs `body` inside a gate, and goes on only if some lane has arrived at `landing`.
    fn wait_at(&mut self, landing: &Landing, body: impl FnOnce(&mut Self)) {
        let Some(arrived) = &landing.arrived else { return self.gate(body) };
        let none = self.whole_mask(false);
        self.set_all(arrived, &none);
        self.gate(body);
        let arrived = self.get_all(arrived);
        self.abandon_if_empty(&arrived);
    }

    fn gate(&mut self, body: impl FnOnce(&mut Self)) {
        let label = self.builder().open_block();
        self.gates.push(label);
        body(self);
        self.abandon();
        self.gates.pop();
        self.builder().close();
    }

    /// Leaves code in which no lane is on. Outside every gate, there is none.
    fn abandon(&mut self) {
        match self.gates.last() {
            Some(&gate) => self.builder().break_to(gate, &[]),
            None => self.output.leave(crate::lanes::abi::ABORTED),
        }
    }

    fn abandon_if_empty(&mut self, mask: &[Value]) {
        let (is_empty, gate) = (self.is_empty(mask), *self.gates.last().expect("a gate for the lanes that left"));
        self.builder().exit_if(is_empty, Target::Break(gate), &[]);
    }

    fn both_arms(&mut self, data: &'a InstData) {
        let (mut condition, mut arms) = (data.operands[0], [&data.regions[0], &data.regions[1]]);
        if let Some((Op::Unary(UnaryOp::Not), &[opposite])) = self.source.definition(condition) {
            (condition, arms) = (opposite, [arms[1], arms[0]]);
        }
        let (entered, condition) = (self.mask.clone(), self.after_uniform_half(condition, arms));
        let is_trivial =
            |arm: &'a Region| arm.insts.len() <= 3 && arm.insts.iter().all(|&inst| self.source[inst].op.is_pure());
        let mut arms = [(arms[0], true), (arms[1], false)].map(|(arm, holds)| (arm, holds, is_trivial(arm)));
        // What the first arm gives needs no mask of its own, so that should be one that always runs and gives most.
        arms.sort_by_key(|&(arm, _, is_trivial)| {
            (!is_trivial, arm.exit.as_ref().is_none_or(|exit| exit.values.is_empty()))
        });
        for (position, (arm, holds, is_trivial)) in arms.into_iter().enumerate() {
            let mask = self.restrict(&entered, &condition, holds);
            self.gate(|this| {
                this.mask = Some(mask.clone());
                if is_trivial {
                    // The other arm's lanes have not arrived anywhere yet, and will overwrite this when they do.
                    let written = if position == 0 { entered.clone() } else { this.mask.clone() };
                    arm.insts.iter().for_each(|&inst| this.inst(inst));
                    return arm.exit.iter().for_each(|exit| this.exit(exit, &written));
                }
                let is_empty = this.is_empty(&mask);
                this.builder().open_if(is_empty);
                this.abandon();
                this.builder().open_else();
                this.region(arm);
                this.builder().close();
            });
        }
    }

    /// In `while n < limit && varying`, the first test can be a branch. Gives what is left of an `If`'s condition.
    fn after_uniform_half(&mut self, condition: Value, arms: [&'a Region; 2]) -> Part {
        if let Some((&Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), &[a, b])) = self.source.definition(condition)
            && let (uniform, varying) = if self.part(a).as_uniform().is_some() { (a, b) } else { (b, a) }
            && let Some(uniform) = self.part(uniform).as_uniform()
            && let decided = arms[usize::from(op == BinaryOp::And)]
            && decided.insts.is_empty()
        {
            let decides = if op == BinaryOp::And { self.builder().unary(UnaryOp::Not, uniform) } else { uniform };
            let label = self.builder().open_if(decides);
            self.region(decided);
            self.builder().close_one_armed(label);
            return self.part(varying);
        }
        self.part(condition)
    }

    fn repeat(&mut self, label: Label, first: &[Value], body: &'a Region) {
        let (target, kinds) = (Target::Continue(label), self.kinds(Target::Continue(label), &body.params));
        let landing = self.prepare(target, &kinds);
        self.deliver(&landing, first, None);
        let inner = self.retreat.and_then(|(iteration, ..)| iteration.inner.loops.get(&label));
        let rounds = inner.and_then(|inner| self.plan_rounds(inner));
        let variables: Vec<Variable> = landing.slots.iter().map(|slot| slot.variables[0][0]).collect();
        // Gangs start with the first round, unless it has a border to get past.
        rounds.iter().filter(|it| !it.inner.interior.has_borders).for_each(|it| self.run_rounds(it, &variables));
        let (own, _) = self.builder().open_loop(&[]);
        rounds.iter().filter(|it| it.inner.interior.has_borders).for_each(|it| self.run_rounds(it, &variables));
        self.aim(Target::Break(label), Target::Break(own));
        self.aim(target, Target::Continue(own));
        let params = self.resume(&landing);
        self.bind(&body.params, params);
        if self.shapes.is_divergent(target) {
            self.wait_at(&landing, |this| this.region(body));
            self.builder().continue_to(own, &[]);
        } else {
            self.region(body);
        }
        self.builder().close();
    }

    fn prepare(&mut self, target: Target, kinds: &[SlotKind]) -> Landing {
        let slots = kinds.iter().map(|&kind| {
            // In scalar code, all the parts of an interleaved vector are one register.
            let parts = if kind.interleaved && self.gang.lanes == 1 { 1 } else { kind.ty.lanes };
            Slot { kind, variables: (0..parts).map(|_| self.declare(kind.ty.scalar, kind.shape)).collect() }
        });
        let slots = slots.collect();
        let arrived = self.shapes.is_leaky(target).then(|| self.declare(Scalar::Bool, Shape::Varying));
        let landing = Landing { jump: None, slots, arrived, entered: self.mask.clone() };
        self.landings.insert(target, landing.clone());
        landing
    }

    pub(super) fn declare(&mut self, scalar: Scalar, shape: Shape) -> Vec<Variable> {
        let (ty, count) = match shape {
            Shape::Affine(_) => (scalar.into(), 1),
            Shape::Varying => {
                let ty = self.gang.register(scalar);
                (ty, self.gang.lanes.div_ceil(ty.lanes.into()))
            }
        };
        let builder = self.builder();
        (0..count).map(|_| builder.declare(builder.depth(), ty, None)).collect()
    }

    /// Makes exits to `target` jump to `jump`, unless they are divergent.
    fn aim(&mut self, target: Target, jump: Target) {
        if !self.shapes.is_divergent(target) {
            self.landings.entry(target).and_modify(|landing| landing.jump = Some(jump));
        }
    }

    /// If the exit is divergent, its values are put in the lanes of `written`, which include those that are on.
    fn exit(&mut self, exit: &Exit, written: &Mask) {
        let landing = self.landings[&exit.target].clone();
        self.deliver(&landing, &exit.values, landing.jump.is_none().then_some(written));
        match landing.jump {
            Some(jump) => self.builder().exit(jump, &[]),
            None => self.abandon(),
        }
    }

    /// Leaves `values` and the mask at `landing`: in some lanes `beside` those of earlier arrivals, or in their place.
    fn deliver(&mut self, landing: &Landing, values: &[Value], beside: Option<&Mask>) {
        for (slot, &value) in landing.slots.iter().zip(values) {
            if let Some((Op::Undefined, _)) = self.source.definition(value) {
                continue;
            }
            let lanes = self.arrange(&self.values[value].clone(), slot.kind.interleaved);
            for (variables, part) in slot.variables.iter().zip(&lanes.parts) {
                let new = match slot.kind.shape {
                    Shape::Affine(_) => part.first_lane().into_iter().collect(),
                    Shape::Varying => self.blend(variables, part, beside.cloned().flatten()),
                };
                self.set_all(variables, &new);
            }
        }
        if let Some(arrived) = &landing.arrived {
            let mut mask = self.mask_registers(&self.mask.clone());
            if beside.is_some() {
                let earlier = self.get_all(arrived);
                mask = self.zip(BinaryOp::Or, &earlier, &mask);
            }
            self.set_all(arrived, &mask);
        }
    }

    /// What `variables` hold once `part` is put in the lanes of `mask`.
    fn blend(&mut self, variables: &[Variable], part: &Part, mask: Mask) -> Registers {
        let old = self.get_all(variables);
        let (scalar, bytes) = (self.ty(old[0]).scalar, self.bytes_of(&old));
        match mask {
            Some(mask) => self.varying(&Op::Select, &[&Part::Varying(mask), part, &Part::Varying(old)], scalar),
            None => self.registers_of_size(part, bytes),
        }
    }

    /// Goes on with the lanes at `landing`, and gives their values.
    fn resume(&mut self, landing: &Landing) -> Vec<Lanes> {
        self.mask =
            landing.arrived.as_ref().map_or_else(|| landing.entered.clone(), |arrived| Some(self.get_all(arrived)));
        let values = landing.slots.iter().map(|slot| {
            let parts =
                slot.variables.iter().cycle().take(slot.kind.ty.lanes.into()).map(|variables| match slot.kind.shape {
                    Shape::Affine(step) => Part::Affine(self.builder().get(variables[0]), step),
                    Shape::Varying => Part::Varying(self.get_all(variables)),
                });
            Lanes { parts: parts.collect(), interleaved: slot.kind.interleaved }
        });
        values.collect()
    }

    pub(super) fn get_all(&mut self, variables: &[Variable]) -> Registers {
        variables.iter().map(|&variable| self.builder().get(variable)).collect()
    }

    pub(super) fn set_all(&mut self, variables: &[Variable], values: &[Value]) {
        variables.iter().zip(values).for_each(|(&variable, &value)| self.builder().set(variable, value));
    }
}

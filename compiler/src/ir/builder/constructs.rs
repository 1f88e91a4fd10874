//! Opening, leaving and closing constructs, and dissolving those that turn out not to be needed.

use super::*;

/// The most that both arms of an `If` may cost together, in simple instructions, for it to become selects.
const SPECULATION_BUDGET: u32 = 12;

/// An open construct.
pub(super) struct Frame {
    pub op: Op,
    operands: Values,
    location: Location,
    /// How many instructions the function had when this was opened.
    pub first_inst: usize,
    /// How many instructions with operands it has been given.
    pub computations: usize,
    /// The region being built.
    pub region: Region,
    pub scope: Scope,
    pub reachable: bool,
    pub cold: bool,
    /// Whether it is a loop of so few rounds that nothing gains from leaving it.
    pub is_brief: bool,
    /// The facts that were learnt in `region`.
    facts: Vec<Value>,
    /// An `If`'s first arm, once it has ended, with the number of breaks that came from it.
    first_arm: Option<(Region, Scope, usize)>,
    /// The values of each break out of it.
    breaks: Vec<Values>,
}

impl Frame {
    pub fn new(op: Op, operands: Values, scope: Scope, reachable: bool) -> Self {
        let (location, first_inst, computations, region, facts, breaks) = Default::default();
        Self {
            op,
            operands,
            location,
            first_inst,
            computations,
            region,
            scope,
            reachable,
            cold: false,
            is_brief: false,
            facts,
            first_arm: None,
            breaks,
        }
    }
}

impl Builder {
    /// Opens a `Block`.
    pub fn open_block(&mut self) -> Label {
        self.open(Op::Block, &[], &[]).0
    }

    /// Opens an `If`, at its first arm.
    pub fn open_if(&mut self, condition: Value) -> Label {
        let label = self.open(Op::If, &[condition], &[]).0;
        self.enter_arm(true);
        label
    }

    /// Moves on to the second arm of the innermost construct, an `If` whose first arm has exited.
    pub fn open_else(&mut self) {
        let (region, facts) = self.end_region();
        self.unlearn(facts);
        let scope = self.scopes.open(self.depth());
        let [.., parent, frame] = &mut self.frames[..] else { panic!("no `If` is open") };
        frame.first_arm = Some((region, frame.scope, frame.breaks.len()));
        (frame.scope, frame.reachable, frame.cold) = (scope, parent.reachable, false);
        self.enter_arm(false);
    }

    /// Opens a `Loop`, and gives its parameters.
    pub fn open_loop(&mut self, first: &[Value]) -> (Label, Values) {
        self.forget_reads();
        let types: Vec<Type> = first.iter().map(|&value| self.ty(value)).collect();
        self.open(Op::Loop, first, &types)
    }

    /// The same for a loop that has a round or two, or often none.
    pub fn open_brief_loop(&mut self, first: &[Value]) -> (Label, Values) {
        let opened = self.open_loop(first);
        self.frame_mut().is_brief = true;
        opened
    }

    /// Opens a `Parallel` over `start, end` for each dimension, and gives its indices.
    pub fn open_parallel(&mut self, bounds: &[Value]) -> (Label, Values) {
        self.forget_reads();
        let (label, indices) = self.open(Op::Parallel, bounds, &vec![Scalar::U64.into(); bounds.len() / 2]);
        for (&index, bounds) in indices.iter().zip(bounds.chunks(2)) {
            self.assume_below(index, bounds[1]);
        }
        (label, indices)
    }

    /// Notes that `index < end` in the rest of this region.
    pub fn assume_below(&mut self, index: Value, end: Value) {
        let inside = self.compare(CompareOp::Lt, index, end);
        self.learn(inside, true);
    }

    /// The indices of the outermost open `Parallel`, if there is one.
    pub fn outermost_indices(&self) -> Values {
        let outermost = self.frames.iter().find(|frame| matches!(frame.op, Op::Parallel(_)));
        outermost.map_or(Values::new(), |frame| frame.region.params.clone())
    }

    /// Ends the innermost region with a jump. It does nothing where control cannot get.
    pub fn exit(&mut self, target: Target, values: &[Value]) {
        if !self.is_reachable() {
            return;
        }
        let values = self.refined(values);
        if let Target::Break(label) = target {
            let frame = self.frames.iter_mut().rev().find(|frame| frame.op.label() == Some(label));
            frame.expect("a break out of a construct that is not open").breaks.push(values.clone());
        }
        self.frame_mut().region.exit = Some(Exit { target, values });
        self.unreachable();
    }

    /// Ends the innermost region by breaking out of `label`.
    pub fn break_to(&mut self, label: Label, values: &[Value]) {
        self.exit(Target::Break(label), values);
    }

    /// Ends the innermost region by continuing `label`.
    pub fn continue_to(&mut self, label: Label, values: &[Value]) {
        self.exit(Target::Continue(label), values);
    }

    /// Jumps if `condition` holds, and otherwise goes on.
    pub fn exit_if(&mut self, condition: Value, target: Target, values: &[Value]) {
        let label = self.open_if(condition);
        self.exit(target, values);
        self.close_one_armed(label);
    }

    /// Opens `for index in start..end`, and gives the index.
    pub fn open_count(&mut self, start: Value, end: Value) -> (Label, Value) {
        let (label, params) = self.open_loop(&[start]);
        let done = self.compare(CompareOp::Le, end, params[0]);
        self.exit_if(done, Target::Break(label), &[]);
        (label, params[0])
    }

    /// Closes what [`Builder::open_count`] opened.
    pub fn close_count(&mut self, label: Label, index: Value) {
        let next = self.binary_int(BinaryOp::Add, index, 1);
        self.continue_to(label, &[next]);
        self.close();
    }

    /// Closes the `If` named `label`, which has no results, with nothing in its second arm.
    pub fn close_one_armed(&mut self, label: Label) {
        self.break_to(label, &[]);
        self.open_else();
        self.break_to(label, &[]);
        self.close();
    }

    /// Closes the innermost construct, whose regions must have exited. Gives its results, or `None` if nothing breaks
    /// out of it, in which case what follows cannot be reached.
    pub fn close(&mut self) -> Option<Values> {
        let (last, facts) = self.end_region();
        let mut frame = self.frames.pop().expect("an open construct");
        frame.region = last;
        if !self.is_reachable() {
            self.unlearn(facts);
            return None;
        }
        let location = std::mem::replace(&mut self.location, frame.location);
        let results = self.place(frame, facts);
        self.location = location;
        if results.is_none() {
            self.unreachable();
        }
        results
    }

    pub(super) fn unreachable(&mut self) {
        self.frame_mut().reachable = false;
    }

    /// Notes that `condition` is `holds` in the rest of this region.
    pub(super) fn learn(&mut self, condition: Value, holds: bool) {
        if self.keeps_operations || self.known(condition).is_some() {
            return;
        }
        self.facts[condition] = Some(holds);
        self.frame_mut().facts.push(condition);
        match (self.function.definition(condition), holds) {
            (Some((Op::Unary(UnaryOp::Not), &[a])), _) => self.learn(a, !holds),
            (Some((Op::Binary(BinaryOp::And), &[a, b])), true) | (Some((Op::Binary(BinaryOp::Or), &[a, b])), false) => {
                self.learn(a, holds);
                self.learn(b, holds);
            }
            _ => {}
        }
    }

    fn unlearn(&mut self, facts: Vec<Value>) {
        for fact in facts {
            self.facts[fact] = None;
        }
    }

    fn open(&mut self, op: fn(Label) -> Op, operands: &[Value], params: &[Type]) -> (Label, Values) {
        let label = Label(self.labels);
        self.labels += 1;
        let operands = self.refined(operands);
        let frame = Frame::new(op(label), operands, self.scopes.open(Depth(self.frames.len())), self.is_reachable());
        self.frames.push(Frame { location: self.location, first_inst: self.function.insts.len(), ..frame });
        let params: Values = params.iter().map(|&ty| self.value(ty, None, self.depth())).collect();
        self.frame_mut().region.params = params.clone();
        (label, params)
    }

    fn enter_arm(&mut self, holds: bool) {
        let condition = self.frame().operands[0];
        match self.known(condition) {
            Some(bits) if bits != u64::from(holds) => self.unreachable(),
            _ => self.learn(condition, holds),
        }
    }

    fn end_region(&mut self) -> (Region, Vec<Value>) {
        assert!(!self.is_reachable(), "a region has no exit");
        self.scopes.close(self.frame().scope);
        let frame = self.frame_mut();
        (std::mem::take(&mut frame.region), std::mem::take(&mut frame.facts))
    }

    /// Adds an ended construct to the region around it, in its simplest form. `facts` hold at the end of its last region.
    fn place(&mut self, mut frame: Frame, facts: Vec<Value>) -> Option<Values> {
        let label = frame.op.label().expect("a construct");
        if let Op::If(_) = frame.op
            && let Some(holds) = self.function.constant(frame.operands[0])
        {
            let (first, scope, _) = frame.first_arm.take().expect("an `If` has two arms");
            if holds == 1 {
                (frame.region, frame.scope) = (first, scope);
            }
            (frame.op, frame.operands) = (Op::Block(label), Values::new());
        }
        let falls_out = |region: &Region| region.exit.as_ref().is_some_and(|exit| exit.target == Target::Break(label));
        if let Op::Block(_) = frame.op
            && frame.breaks.len() == usize::from(falls_out(&frame.region))
        {
            self.frame_mut().facts.extend(facts);
            let exit = self.dissolve(frame.region, frame.scope);
            if frame.breaks.is_empty() {
                self.frame_mut().region.exit = exit;
            }
            return frame.breaks.pop();
        }
        self.unlearn(facts);
        let Some((first, first_scope, first_breaks)) = frame.first_arm.take() else {
            return self.append_construct(frame, None);
        };
        let condition = frame.operands[0];
        if falls_out(&first) && falls_out(&frame.region) && self.is_cheap(first.insts.iter().chain(&frame.region.insts))
        {
            self.dissolve(first, first_scope);
            self.dissolve(frame.region, frame.scope);
            let pairs = frame.breaks[0].iter().zip(&frame.breaks[1]);
            return Some(pairs.map(|(&yes, &no)| self.select(condition, yes, no)).collect());
        }
        let second_breaks = frame.breaks.len() - first_breaks;
        let results = self.append_construct(frame, Some(first));
        if first_breaks == 0 || second_breaks == 0 {
            self.learn(condition, first_breaks > 0);
        }
        results
    }

    /// Moves an ended region's instructions to the open one.
    fn dissolve(&mut self, region: Region, scope: Scope) -> Option<Exit> {
        self.scopes.merge(scope, self.frame().scope);
        self.frame_mut().region.insts.extend(region.insts);
        region.exit
    }

    fn is_cheap<'a>(&self, insts: impl Iterator<Item = &'a Inst>) -> bool {
        let cost = |inst: &Inst| match &self.function[*inst].op {
            Op::Binary(BinaryOp::Div | BinaryOp::Rem) | Op::Unary(UnaryOp::Sqrt) => Some(SPECULATION_BUDGET / 2 + 1),
            op => op.is_pure().then_some(1),
        };
        insts.map(cost).sum::<Option<u32>>().is_some_and(|cost| cost <= SPECULATION_BUDGET)
    }

    fn append_construct(&mut self, frame: Frame, first_arm: Option<Region>) -> Option<Values> {
        let is_parallel = matches!(frame.op, Op::Parallel(_));
        let types: Vec<Type> = frame.breaks.iter().take(1).flatten().map(|&value| self.ty(value)).collect();
        let regions: Vec<Region> = first_arm.into_iter().chain([frame.region]).collect();
        let depth = self.construct_placement(&frame.op, &frame.operands, &regions);
        let mut results = self.append(depth, frame.op, frame.operands, &types, regions);
        let mut firsts = FxHashMap::default();
        for (position, result) in results.iter_mut().enumerate() {
            // Two results that always get the same value are one.
            if types.len() > 1 {
                let given: Values = frame.breaks.iter().map(|values| values[position]).collect();
                *result = *firsts.entry(given).or_insert(*result);
            }
            let mut given =
                frame.breaks.iter().map(|values| values[position]).filter(|&value| !self.is_undefined(value));
            match given.next() {
                Some(value) if self.depth_of(value).is_some() && given.all(|other| other == value) => *result = value,
                Some(value) => self.function.values[*result].name = self.function.values[value].name,
                None => *result = self.undefined(types[position]),
            }
        }
        (is_parallel || !frame.breaks.is_empty()).then_some(results)
    }
}

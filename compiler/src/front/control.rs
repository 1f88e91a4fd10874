//! Branches, loops and jumps. What each construct gives is written to a slot on the way out, and read after it.

use super::pattern::borrows_mutably;
use super::storage::{Home, NodeId, Role};
use super::syntax::{At, Condition, Expr, Fact, ForLoop, Label};
use super::value::{Choice, Kind, Place, Value};
use super::{Evaluator, Flow, Stop};
use crate::ir::{self, CompareOp, Depth, Target, UnaryOp};

/// The loops around the point of evaluation.
pub struct Nesting {
    /// The kernel's body, and then each loop's.
    homes: Vec<(Home, Depth)>,
    pub parallels: usize,
}

impl Nesting {
    pub fn new(depth: Depth, kernel: Home) -> Self {
        Self { homes: vec![(kernel, depth)], parallels: 0 }
    }

    pub fn home(&self) -> (Home, Depth) {
        self.homes[self.loops()]
    }

    pub fn loops(&self) -> usize {
        self.homes.len() - 1
    }

    /// The outermost of the open loops that are inside the first `loops`.
    pub fn inside(&self, loops: usize) -> Option<Home> {
        self.homes.get(loops + 1).map(|&(home, _)| home)
    }

    pub fn is_open(&self, home: Home) -> bool {
        self.homes.iter().any(|&(open, _)| open == home)
    }
}

/// Somewhere that control can go.
#[derive(Clone, Copy)]
pub struct Jump {
    target: Target,
    /// Takes the value that it carries.
    result: NodeId,
    /// How many parallel loops are around it.
    parallels: usize,
}

/// Where `break` and `continue` go for one label.
pub struct OpenLabel {
    label: Label,
    exit: Jump,
    next: Jump,
}

/// A `for` loop whose `for_each` is being evaluated.
#[derive(Clone, Copy)]
pub struct OpenForLoop {
    syntax: &'static ForLoop,
    frame: usize,
    exit: Jump,
}

impl Evaluator<'_> {
    /// Treats divergence as a normal end.
    pub(super) fn unless_refused<T>(outcome: Flow<T>) -> Flow<()> {
        match outcome {
            Ok(_) | Err(Stop::Diverged) => Ok(()),
            Err(refusal) => Err(refusal),
        }
    }

    /// Opens a construct, and gives the jump out of it.
    fn open(&mut self, open: impl FnOnce(&mut ir::Builder) -> ir::Label) -> Jump {
        let result = self.new_slot(Role::Result, None);
        Jump { target: Target::Break(open(&mut self.builder)), result, parallels: self.nesting.parallels }
    }

    /// Evaluates the rest of the open region, and ends it with `jump`.
    fn region(&mut self, jump: Jump, body: impl FnOnce(&mut Self) -> Flow<Value>) -> Flow<()> {
        let value = self.proceed().and_then(|()| body(self));
        Self::unless_refused(value.and_then(|value| self.jump::<()>(jump, &value)))
    }

    /// Closes the construct that `exit` leaves, and gives its value.
    fn close(&mut self, exit: Jump) -> Flow<Value> {
        self.builder.close();
        self.proceed()?;
        if self.storage.is_unwritten(exit.result) {
            return Ok(Value::unit());
        }
        let result = self.whole(exit.result);
        self.read(&result)
    }

    pub(super) fn jump<T>(&mut self, jump: Jump, value: &Value) -> Flow<T> {
        if jump.parallels < self.nesting.parallels {
            return self.refuse(
                "a parallel loop cannot be left early, because its iterations run at once; \
                 use `continue` to end one iteration, or an ordinary loop",
            );
        }
        if !value.is_unit() {
            let result = self.whole(jump.result);
            self.write(&result, value)?;
        }
        self.builder.exit(jump.target, &[]);
        Err(Stop::Diverged)
    }

    /// Evaluates `body` in a block, which it can leave early by the jump that it is given.
    pub(super) fn block(&mut self, body: impl FnOnce(&mut Self, Jump) -> Flow<Value>) -> Flow<Value> {
        let exit = self.open(ir::Builder::open_block);
        self.region(exit, |this| body(this, exit))?;
        self.close(exit)
    }

    /// Evaluates `arm` for both outcomes of `condition`, or for the one that it is known to have.
    pub(super) fn branch(
        &mut self,
        condition: ir::Value,
        mut arm: impl FnMut(&mut Self, bool) -> Flow<Value>,
    ) -> Flow<Value> {
        if let Some(known) = self.builder.known(condition) {
            return arm(self, known == 1);
        }
        let (location, site) = (self.builder.location, self.site);
        let exit = self.open(|builder| builder.open_if(condition));
        self.region(exit, |this| arm(this, true))?;
        self.builder.open_else();
        self.region(exit, |this| arm(this, false))?;
        (self.builder.location, self.site) = (location, site);
        self.close(exit)
    }

    /// `a && b` if `when` is true, and else `a || b`.
    pub(super) fn short_circuit(
        &mut self,
        a: ir::Value,
        when: bool,
        mut b: impl FnMut(&mut Self) -> Flow<ir::Value>,
    ) -> Flow<ir::Value> {
        let arm = |this: &mut Self, holds| if holds == when { b(this) } else { Ok(this.truth(holds)) }.map(Value::Leaf);
        Ok(self.branch(a, arm)?.leaf())
    }

    /// Evaluates `arm` for the case that `choice` has.
    pub(super) fn switch<T>(
        &mut self,
        choice: &Choice<T>,
        mut arm: impl FnMut(&mut Self, &T) -> Flow<Value>,
    ) -> Flow<Value> {
        self.switch_among(choice.tag, &choice.cases, &mut arm)
    }

    fn switch_among<T>(
        &mut self,
        tag: ir::Value,
        cases: &[(u32, T)],
        arm: &mut dyn FnMut(&mut Self, &T) -> Flow<Value>,
    ) -> Flow<Value> {
        match cases {
            [] => self.impossible(),
            [(_, only)] => arm(self, only),
            [(number, first), rest @ ..] => {
                let is_first = self.builder.compare_int(CompareOp::Eq, tag, *number);
                self.branch(
                    is_first,
                    |this, holds| if holds { arm(this, first) } else { this.switch_among(tag, rest, arm) },
                )
            }
        }
    }

    /// [`Self::switch`], for an effect.
    pub(super) fn for_the_case<T>(
        &mut self,
        choice: &Choice<T>,
        mut effect: impl FnMut(&mut Self, &T) -> Flow<()>,
    ) -> Flow<()> {
        self.switch(choice, |this, case| effect(this, case).map(|()| Value::unit())).map(drop)
    }

    /// Whether `condition` holds. If it does, its bindings must then be made with [`Self::assume`].
    fn test_condition(&mut self, condition: &'static Condition) -> Flow<(ir::Value, Option<Place>)> {
        match condition {
            Condition::Holds(expr) => Ok((self.value(expr)?.leaf(), None)),
            Condition::Let(at, pattern, expr) => {
                let place = self.place_for(expr, borrows_mutably(pattern))?;
                self.locate(at);
                Ok((self.matches(pattern, &place)?, Some(place)))
            }
        }
    }

    fn assume(&mut self, condition: &'static Condition, tested: Option<&Place>) -> Flow<()> {
        match (condition, tested) {
            (Condition::Let(_, pattern, _), Some(place)) => self.bind(pattern, place),
            _ => Ok(()),
        }
    }

    pub(super) fn leave_unless(&mut self, holds: ir::Value, otherwise: Jump) -> Flow<()> {
        let fails = self.builder.unary(UnaryOp::Not, holds);
        self.builder.exit_if(fails, otherwise.target, &[]);
        self.proceed()
    }

    /// Evaluates `first`, and then `second` if that takes the jump that it is given.
    pub(super) fn attempt(
        &mut self,
        first: impl FnOnce(&mut Self, Jump) -> Flow<Value>,
        second: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        self.block(|this, done| {
            this.block(|this, failed| first(this, failed).and_then(|value| this.jump(done, &value)))?;
            second(this)
        })
    }

    /// Takes `otherwise` unless every condition holds.
    pub(super) fn require(&mut self, conditions: &'static [Condition], otherwise: Jump) -> Flow<()> {
        conditions.iter().try_for_each(|condition| {
            let (holds, tested) = self.test_condition(condition)?;
            self.leave_unless(holds, otherwise)?;
            self.assume(condition, tested.as_ref())
        })
    }

    pub(super) fn if_else(
        &mut self,
        at: &'static At,
        conditions: &'static [Condition],
        yes: &'static Expr,
        no: &'static Expr,
    ) -> Flow<Value> {
        let [condition] = conditions else {
            self.locate(at);
            let chain = |this: &mut Self, failed| this.require(conditions, failed).and_then(|()| this.value(yes));
            return self.attempt(chain, |this| this.value(no));
        };
        let (holds, tested) = self.test_condition(condition)?;
        self.locate(at);
        self.branch(holds, |this, holds| match holds {
            true => this.assume(condition, tested.as_ref()).and_then(|()| this.value(yes)),
            false => this.value(no),
        })
    }

    /// `operand?`
    pub(super) fn propagate(&mut self, at: &'static At, convert: Fact, operand: &'static Expr) -> Flow<Value> {
        let operand = self.value(operand)?;
        self.locate(at);
        let (place, convert) = (Place::Value(operand.clone()), self.callee_fact(convert)?);
        let variants = self.enum_at(&place).expect("an `Option` or a `Result`").variants;
        let success = variants.iter().position(|variant| matches!(variant.name, "Some" | "Ok")).expect("one of them");
        let succeeded = self.is_variant(&place, success as u32)?;
        self.branch(succeeded, |this, succeeded| {
            if succeeded {
                return Ok(Value::unit());
            }
            let failure = this.call(convert, vec![operand.clone()])?;
            this.jump(this.frame().exit.expect("a routine with a `?`"), &failure)
        })?;
        self.payload(&place, success as u32).and_then(|payload| self.read(&payload))
    }

    fn with_label(
        &mut self,
        label: Label,
        exit: Jump,
        next: Jump,
        body: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        self.frame_mut().labels.push(OpenLabel { label, exit, next });
        let value = body(self);
        self.frame_mut().labels.pop();
        value
    }

    /// Where `break` and `continue` go for `label`.
    pub(super) fn jumps(&self, label: Label) -> (Jump, Jump) {
        let open = self.frame().labels.iter().rfind(|open| open.label == label).expect("a label around the jump");
        (open.exit, open.next)
    }

    pub(super) fn labelled_block(&mut self, label: Label, body: &'static Expr) -> Flow<Value> {
        self.block(|this, exit| this.with_label(label, exit, exit, |this| this.value(body)))
    }

    /// Evaluates `body` as the body of the loop that has just been opened.
    fn in_loop(&mut self, next: Jump, body: impl FnOnce(&mut Self) -> Flow<Value>) -> Flow<()> {
        self.nesting.homes.push((self.storage.new_home(), self.builder.depth()));
        let outcome = self.region(next, body);
        self.nesting.homes.pop();
        outcome
    }

    pub(super) fn while_loop(
        &mut self,
        label: Label,
        conditions: &'static [Condition],
        body: &'static Expr,
    ) -> Flow<Value> {
        let exit = self.open(|builder| builder.open_loop(&[]).0);
        let next = Jump { target: Target::Continue(exit.target.label()), ..exit };
        self.in_loop(next, |this| {
            this.with_label(label, exit, next, |this| this.require(conditions, exit).and_then(|()| this.value(body)))
        })?;
        self.close(exit)
    }

    /// Evaluates `body` in a loop that it leaves at its end, and whose label it is given.
    pub(super) fn plain_loop(&mut self, body: impl FnOnce(&mut Self, ir::Label) -> Flow<Value>) -> Flow<Value> {
        let exit = self.open(|builder| builder.open_loop(&[]).0);
        self.in_loop(exit, |this| body(this, exit.target.label()))?;
        self.close(exit)
    }

    /// The items drive the loop, by calling its body. A range then gives a plain counted loop with no `Option` in it.
    pub(super) fn for_loop(&mut self, at: &'static At, syntax: &'static ForLoop) -> Flow<Value> {
        let items = self.value(&syntax.items)?;
        self.locate(at);
        let for_each = self.callee_fact(syntax.for_each)?;
        self.block(|this, exit| {
            let body = Value::Record(Kind::LoopBody(this.for_loops.len()), [].into());
            this.for_loops.push(OpenForLoop { syntax, frame: this.current, exit });
            let outcome = this.call(for_each, vec![items, body]);
            this.for_loops.pop();
            outcome
        })
    }

    /// Evaluates one iteration of the open `for` loop at `position`.
    pub(super) fn loop_body(&mut self, position: usize, item: Value) -> Flow<Value> {
        let OpenForLoop { syntax, frame, exit } = self.for_loops[position];
        self.in_frame(frame, |this| {
            this.block(|this, next| {
                this.with_label(syntax.label, exit, next, |this| {
                    this.bind(&syntax.pattern, &Place::Value(item))?;
                    this.value(&syntax.body)
                })
            })
        })
    }

    /// Calls `body` at each point of `bounds`, which are a start and an end for each dimension.
    pub(super) fn parallel_loop(&mut self, bounds: &[ir::Value], body: Value) -> Flow<Value> {
        self.in_parallel(bounds, |this, indices| {
            let mut indices: Vec<Value> = indices.iter().copied().map(Value::Leaf).collect();
            let point = if indices.len() == 1 { indices.remove(0) } else { Value::tuple(indices) };
            this.call_value(Place::Value(body), vec![point])
        })
    }

    pub(super) fn in_parallel(
        &mut self,
        bounds: &[ir::Value],
        body: impl FnOnce(&mut Self, &[ir::Value]) -> Flow<Value>,
    ) -> Flow<Value> {
        let mut indices = ir::Values::new();
        let exit = self.open(|builder| {
            let label;
            (label, indices) = builder.open_parallel(bounds);
            label
        });
        self.nesting.parallels += 1;
        let next = Jump { parallels: self.nesting.parallels, ..exit };
        let outcome = self.in_loop(next, |this| body(this, &indices));
        self.nesting.parallels -= 1;
        outcome?;
        self.close(exit)
    }
}

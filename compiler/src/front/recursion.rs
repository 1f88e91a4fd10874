//! Recursion. A function that is found to call itself is evaluated once, as a loop that `Recurse` calls.
//!
//! Its arguments and result go through storage outside the loop, which learns their shapes from pass to pass. Inside, each
//! activation has its own element of every array, and of every local that a reference takes to another activation.

use super::storage::{NodeId, Role, Target};
use super::value::Value;
use super::witness::Instance;
use super::{Evaluator, Flow};
use crate::ir::{self, BinaryOp, CompareOp, MAX_RECURSION, Op, Scalar};
use std::rc::Rc;

/// A recursive function whose body is being evaluated.
#[derive(Clone)]
pub struct OpenRecursion {
    instance: Rc<Instance>,
    label: ir::Label,
    arguments: NodeId,
    result: NodeId,
    /// Passes the depth of a new activation.
    next_depth: ir::Variable,
    /// The depth of this one, from zero.
    depth: ir::Value,
    parallels: usize,
}

impl Evaluator<'_> {
    /// The depth of the activation that is being evaluated, if there is one within the innermost parallel loop.
    pub(super) fn activation(&self) -> Option<ir::Value> {
        self.recursions.last().filter(|open| open.parallels == self.nesting.parallels).map(|open| open.depth)
    }

    pub(super) fn call_function(&mut self, instance: Rc<Instance>, arguments: Vec<Value>) -> Flow<Value> {
        if let Some(result) = self.call_own_wgsl(&instance, &arguments).or_else(|| self.estimate(&instance, &arguments))
        {
            return Ok(result);
        }
        if let Some(open) = self.recursions.iter().find(|open| Rc::ptr_eq(&open.instance, &instance)) {
            return self.recurse(open.clone(), arguments);
        }
        if self.calls.recursive.contains(&Rc::as_ptr(&instance)) {
            return self.open_recursion(instance, arguments);
        }
        // The library re-enters its own functions only by way of a loop's body, which cannot go on for ever.
        if !instance.syntax.is_library && self.frames.iter().any(|frame| Rc::ptr_eq(&frame.instance, &instance)) {
            self.calls.recursive.insert(Rc::as_ptr(&instance));
            return self.wait_for_next_pass();
        }
        self.enter(&instance.syntax.routine, instance, Vec::new(), arguments)
    }

    fn wait_for_next_pass<T>(&mut self) -> Flow<T> {
        self.stale_read = Some(self.builder.location);
        self.impossible()
    }

    /// Gives a new activation its depth and its arguments.
    fn pass(&mut self, next_depth: ir::Variable, slot: NodeId, arguments: Vec<Value>) -> Flow<()> {
        let depth = self
            .activation()
            .map(|depth| self.builder.binary_int(BinaryOp::Add, depth, 1))
            .unwrap_or_else(|| self.index(0));
        let has_room = self.builder.compare_int(CompareOp::Lt, depth, MAX_RECURSION);
        self.assert(has_room, &[&format!("recursion is more than {MAX_RECURSION} calls deep")], &[])?;
        self.builder.set(next_depth, depth);
        let slot = self.whole(slot);
        self.write(&slot, &Value::tuple(arguments))
    }

    fn open_recursion(&mut self, instance: Rc<Instance>, arguments: Vec<Value>) -> Flow<Value> {
        let [slot, result] = [(); 2].map(|()| self.new_slot(Role::Passed, None));
        let next_depth = self.builder.declare(self.builder.depth(), Scalar::U64, Some("depth"));
        self.pass(next_depth, slot, arguments)?;
        let was_unwritten = self.storage.is_unwritten(result);
        let [slot_place, result_place] = [slot, result].map(|root| self.whole(root));

        self.plain_loop(|this, label| {
            let (depth, parallels) = (this.builder.get(next_depth), this.nesting.parallels);
            let arguments = this.read(&slot_place);
            this.recursions.push(OpenRecursion {
                instance: instance.clone(),
                label,
                arguments: slot,
                result,
                next_depth,
                depth,
                parallels,
            });
            let value = arguments.and_then(|arguments| {
                this.enter(&instance.syntax.routine, instance, Vec::new(), arguments.fields().into())
            });
            this.recursions.pop();
            this.write(&result_place, &value?).map(|()| Value::unit())
        })?;
        // Each call inside was taken for one that never returns.
        if was_unwritten {
            self.stale_read = Some(self.builder.location);
        }
        self.read(&result_place)
    }

    fn recurse(&mut self, open: OpenRecursion, arguments: Vec<Value>) -> Flow<Value> {
        if open.parallels != self.nesting.parallels {
            return self
                .refuse("a function cannot call itself from inside its own parallel loop; use an ordinary loop");
        }
        self.pass(open.next_depth, open.arguments, arguments)?;
        let depth = self.activation().expect("a recursion is open");
        self.builder.effect(Op::Recurse(open.label), &[depth]);
        let result = self.whole(open.result);
        self.read(&result)
    }

    /// Notes that a reference to `target` is being kept in `holder`, from where another activation may follow it.
    pub(super) fn note_reference(&mut self, holder: NodeId, target: &Target) {
        match target {
            Target::Lane(whole, _) | Target::Slice(whole) | Target::Grouped(whole, _) => {
                self.note_reference(holder, whole)
            }
            &Target::Local(node) => {
                let (held_in, slot) = (self.storage.slot(holder), self.storage.slot(node));
                let travels = held_in.activation != slot.activation
                    || held_in.role == Role::Passed
                    || self.storage.is_shared(holder);
                if slot.activation.is_some() && held_in.role != Role::Result && travels && self.storage.share(node) {
                    self.stale_read = Some(self.builder.location);
                }
            }
            Target::Value { .. } | Target::Stored(_) | Target::Fields(_) | Target::Callable(_) | Target::Memory(..) => {
            }
        }
    }
}

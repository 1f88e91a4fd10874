//! Refuses a closure whose captured variable is assigned between its creation and a call.
//!
//! The evaluator captures whole variables by reference, unless told to `move`. Rust may instead move a value into the
//! closure, or borrow what a reference in the variable refers to. Only then can the variable be assigned while the closure
//! lives, and only then would the two differ.

use super::storage::{Home, SlotId};
use super::syntax::Closure;
use super::value::{Kind, Place, Value};
use super::{Evaluator, Flow};

/// A mutable variable, as captured by one closure.
pub struct Capture {
    closure: *const Closure,
    slot: SlotId,
    name: &'static str,
    /// How many loops are around the closure's creation.
    loops: usize,
    is_running: bool,
    is_overwritten: bool,
    /// A loop that calls the closure without making it anew.
    repeated_by: Option<Home>,
}

/// Whether a closure might hold `value`, or a part of it, other than by reference.
fn may_be_taken(value: &Value) -> bool {
    match value {
        Value::Leaf(_) => false,
        Value::Record(Kind::Tuple, parts) | Value::Array(parts) => parts.iter().any(may_be_taken),
        Value::Repeat(element, _) => may_be_taken(element),
        Value::Record(..) | Value::Enum(..) | Value::Stored(_) | Value::Reference(_) => true,
    }
}

impl Evaluator<'_> {
    /// The positions of the captures of `places` by `closure`. Only the user's variables have names, and only they count.
    fn captures_of(&mut self, closure: &Closure, places: &[Place]) -> Vec<usize> {
        let positions = places.iter().filter(|_| !closure.is_move).filter_map(|place| {
            let &Place::Local { node, .. } = place else { return None };
            let (slot, declared) = (self.storage.nodes[node].slot, self.storage.slot(node));
            let (name, loops) = (declared.name?, declared.loops);
            let known =
                self.captures.iter().position(|known| std::ptr::eq(known.closure, closure) && known.slot == slot);
            known.or_else(|| {
                let (is_running, is_overwritten, repeated_by) = Default::default();
                self.captures.push(Capture { closure, slot, name, loops, is_running, is_overwritten, repeated_by });
                Some(self.captures.len() - 1)
            })
        });
        positions.collect()
    }

    pub(super) fn note_captures(&mut self, closure: &Closure, places: &[Place]) {
        for position in self.captures_of(closure, places) {
            let capture = &mut self.captures[position];
            (capture.loops, capture.is_overwritten) = (self.nesting.loops(), false);
        }
    }

    /// Evaluates `call`, which is of a closure that has captured `places`.
    pub(super) fn using_captures(
        &mut self,
        closure: &Closure,
        places: &[Place],
        call: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let positions = self.captures_of(closure, places);
        for &position in &positions {
            let capture = &mut self.captures[position];
            (capture.is_running, capture.repeated_by) = (true, self.nesting.inside(capture.loops));
            if capture.is_overwritten {
                return self.refuse_capture(&self.captures[position]);
            }
        }
        let value = call(self);
        positions.into_iter().for_each(|position| self.captures[position].is_running = false);
        value
    }

    pub(super) fn note_assignment(&mut self, place: &Place, value: &Value) -> Flow<()> {
        match place {
            Place::Either(choice) => choice.cases.iter().try_for_each(|(_, case)| self.note_assignment(case, value)),
            &Place::Local { node, .. } if may_be_taken(value) => {
                let slot = self.storage.nodes[node].slot;
                for capture in &mut self.captures {
                    capture.is_overwritten |= capture.slot == slot && !capture.is_running;
                }
                let is_called_again = |capture: &&Capture| {
                    capture.is_overwritten && capture.repeated_by.is_some_and(|home| self.nesting.is_open(home))
                };
                self.captures.iter().find(is_called_again).map_or(Ok(()), |capture| self.refuse_capture(capture))
            }
            _ => Ok(()),
        }
    }

    fn refuse_capture<T>(&self, Capture { name, .. }: &Capture) -> Flow<T> {
        self.refuse(format!(
            "`{name}` is assigned while a closure that captured it is in use; make the closure `move`, or use a new variable"
        ))
    }
}

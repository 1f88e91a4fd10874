//! Trait objects. One is a record that knows its methods and holds a reference to its value, so a choice between objects
//! is a choice between references, and a call is a branch with the method evaluated in each arm.

use super::syntax::{At, Expr, Fact};
use super::value::{Kind, Place, Value};
use super::{Evaluator, Flow, Witness};

impl Evaluator<'_> {
    /// `expr`, as an object if Rust makes one of it. Otherwise it stays a place, as a pattern may need.
    pub(super) fn coerce(&mut self, at: &'static At, expr: &'static Expr, fact: Fact, is_mutable: bool) -> Flow<Place> {
        let Witness::Object(methods) = self.witness(fact) else { return self.place_for(expr, is_mutable) };
        let reference = self.value(expr)?;
        self.locate(at);
        let object = Value::Record(Kind::Object(methods), [reference].into());
        Ok(Place::Value(Value::reference(Place::Value(object))))
    }

    /// Calls the method `name` of the object at `place`, with `arguments` after its receiver.
    pub(super) fn dispatch(&mut self, name: &str, place: Place, arguments: &[Value]) -> Flow<Value> {
        let (place, _) = self.referent(place)?;
        if let Place::Either(choice) = &place {
            return self.switch(choice, |this, case| this.dispatch(name, case.clone(), arguments));
        }
        let held = if self.has_elements(&place) { Value::unit() } else { self.read(&place)? };
        let Value::Record(Kind::Object(methods), receiver) = held else {
            return self.refuse(format!(
                "a kernel cannot tell whose `{name}` this is; where the object is made, write `value as &dyn Trait`"
            ));
        };
        let mut found = methods().into_iter().filter(|&(known, _)| known == name).map(|(_, method)| method);
        match found.next() {
            Some(method) if found.all(|other| std::ptr::fn_addr_eq(method, other)) => {
                self.call(method, [&receiver, arguments].concat())
            }
            _ => self.refuse(format!("this object's traits must have just one method named `{name}`; rename one")),
        }
    }
}

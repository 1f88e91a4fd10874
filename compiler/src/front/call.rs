//! Calls of functions, methods and closures. Each is evaluated in place, in a frame of its own.

use super::control::{Jump, OpenLabel};
use super::storage::Site;
use super::syntax::{At, Closure, Expr, Fact, Mention, Part, Routine};
use super::value::{ClosureKind, Kind, Place, Value};
use super::witness::{Callee, Constant, Derived, Describe, Indexing, Instance, References, Witness};
use super::{Evaluator, Flow};
use crate::Location;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// How many of the user's functions and closures may be open at once.
const MAX_CALL_DEPTH: usize = 32;

pub struct Frame {
    pub instance: Rc<Instance>,
    pub bindings: Vec<Option<Place>>,
    pub labels: Vec<OpenLabel>,
    /// Where `return` goes, if there is one.
    pub exit: Option<Jump>,
    /// The user's line that led to the call.
    pub caller: Location,
}

/// A [`Callee`] that has been described.
#[derive(Clone)]
pub enum Resolved {
    Function(Rc<Instance>),
    Constant(fn() -> Constant),
    Builtin,
    Derived(Rc<Derived>),
    Index(Indexing),
    Dispatched { name: &'static str, is_mutable: bool },
}

/// What is known of calls, in every pass.
#[derive(Default)]
pub struct Calls {
    /// By the address of the function that describes each.
    resolved: FxHashMap<usize, Resolved>,
    /// The number of the chain of calls that each call site leads to.
    chains: FxHashMap<Site, usize>,
    /// The functions that have been found to call themselves.
    pub recursive: FxHashSet<*const Instance>,
}

impl Calls {
    pub fn resolve(&mut self, describe: Describe) -> Resolved {
        let resolved = self.resolved.entry(describe as usize).or_insert_with(|| match describe() {
            Callee::Function(instance) => Resolved::Function(Rc::new(instance)),
            Callee::Constant(constant) => Resolved::Constant(constant),
            Callee::Builtin => Resolved::Builtin,
            Callee::Derived(derived) => Resolved::Derived(Rc::new(derived)),
            Callee::Index(indexing) => Resolved::Index(indexing),
            Callee::Dispatched { name, is_mutable } => Resolved::Dispatched { name, is_mutable },
        });
        resolved.clone()
    }

    /// For a callee that is known to have a body.
    pub fn instance(&mut self, describe: Describe) -> Rc<Instance> {
        let Resolved::Function(instance) = self.resolve(describe) else { panic!("a callee has no body") };
        instance
    }
}

/// The bindings that a closure takes from around it.
fn captures(closure: &Closure, instance: &Instance) -> Vec<usize> {
    let mentioned = instance.syntax.mentions[closure.mentions.clone()].iter().copied();
    let mut captures: Vec<usize> = mentioned.filter(|&binding| binding < closure.first_binding).collect();
    captures.sort_unstable();
    captures.dedup();
    captures
}

impl Evaluator<'_> {
    pub(super) fn local(&self, mention: Mention) -> Place {
        self.bound(self.frame().instance.syntax.mentions[mention])
    }

    fn bound(&self, binding: usize) -> Place {
        self.frame().bindings[binding].clone().expect("a local is bound before it is used")
    }

    pub(super) fn callee_fact(&self, fact: Fact) -> Flow<Describe> {
        match self.witness(fact) {
            Witness::Callee(describe) => Ok(describe),
            Witness::Unmarked(path) => self.refuse(format!("a kernel calls `{path}`, so it needs `#[device]`")),
            _ => panic!("a witness is not of a callee"),
        }
    }

    pub(super) fn call(&mut self, callee: Describe, arguments: Vec<Value>) -> Flow<Value> {
        match self.calls.resolve(callee) {
            Resolved::Function(instance) => self.call_function(instance, arguments),
            Resolved::Constant(constant) => self.constant(constant),
            Resolved::Derived(derived) => self.call_derived(&derived, arguments),
            Resolved::Dispatched { name, .. } => {
                self.dispatch(name, Place::Value(arguments[0].clone()), &arguments[1..])
            }
            Resolved::Builtin | Resolved::Index(..) => unreachable!("only an operator has such a callee"),
        }
    }

    pub(super) fn method_call(
        &mut self,
        at: &'static At,
        fact: Fact,
        receiver: &'static Expr,
        arguments: &'static [Expr],
    ) -> Flow<Value> {
        self.locate(at);
        let callee = self.callee_fact(fact)?;
        let wanted = match self.calls.resolve(callee) {
            Resolved::Function(instance) => instance.receiver,
            Resolved::Dispatched { is_mutable, .. } => References { count: 1, is_mutable },
            // Of the rest only a derived `clone` is a method.
            _ => References { count: 1, is_mutable: false },
        };
        let place = self.place_for(receiver, wanted.is_mutable)?;
        self.locate(at);
        // Rust has followed or added references until the receiver has as many as `self`.
        let mut values = vec![match self.with_references(place.clone(), wanted.count)? {
            Some(receiver) => self.read(&receiver)?,
            None => self.borrow(place, wanted.is_mutable)?,
        }];
        values.extend(self.values(arguments)?);
        self.locate(at);
        self.call(callee, values)
    }

    pub(super) fn closure(&mut self, syntax: &'static Closure) -> Flow<Value> {
        let instance = self.frame().instance.clone();
        let places: Vec<Place> = captures(syntax, &instance).into_iter().map(|binding| self.bound(binding)).collect();
        self.note_captures(syntax, &places);
        let has_state = syntax.is_move && places.iter().any(|place| !matches!(place, Place::Value(_)));
        let fields = places
            .into_iter()
            .map(|place| if syntax.is_move { self.read(&place) } else { Ok(Value::reference(place)) });
        Ok(Value::Record(Kind::Closure(ClosureKind { syntax, instance, has_state }), fields.collect::<Flow<_>>()?))
    }

    /// Calls the function or closure at `place`.
    pub(super) fn call_value(&mut self, place: Place, mut arguments: Vec<Value>) -> Flow<Value> {
        let (place, _) = self.referent(place)?;
        if let Place::Either(choice) = &place {
            return self.switch(choice, |this, case| this.call_value(case.clone(), arguments.clone()));
        }
        let callee = self.read(&place)?;
        match &callee {
            Value::Record(Kind::Function(function), first) => self.call(*function, [first, &arguments[..]].concat()),
            &Value::Record(Kind::Constructor(adt, variant), _) => Ok(self.adt(adt, variant, arguments)),
            Value::Record(Kind::LoopBody(position), _) => self.loop_body(*position, arguments.remove(0)),
            Value::Record(Kind::Closure(ClosureKind { syntax, instance, has_state }), _) => {
                let place = if *has_state { self.make_writable(place)? } else { Place::Value(callee.clone()) };
                let mut captured = Vec::new();
                for (position, binding) in captures(syntax, instance).into_iter().enumerate() {
                    let field = self.field(&place, Part::FromStart(position))?;
                    captured.push((binding, if syntax.is_move { field } else { self.follow(&field)? }));
                }
                let places: Vec<Place> = captured.iter().map(|(_, place)| place.clone()).collect();
                self.using_captures(syntax, &places, |this| {
                    this.enter(&syntax.routine, instance.clone(), captured, arguments)
                })
            }
            _ => self.refuse("a kernel can call only `#[device]` functions and its own closures"),
        }
    }

    pub(super) fn enter(
        &mut self,
        routine: &'static Routine,
        instance: Rc<Instance>,
        captured: Vec<(usize, Place)>,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        if self.frames.iter().filter(|frame| !frame.instance.syntax.is_library).count() >= MAX_CALL_DEPTH {
            let name = &instance.syntax.name;
            return self.refuse(format!("`{name}` is over {MAX_CALL_DEPTH} different calls deep; merge some of them"));
        }
        let mut bindings = vec![None; instance.syntax.bindings.len()];
        captured.into_iter().for_each(|(binding, place)| bindings[binding] = Some(place));
        self.frames.push(Frame { instance, bindings, labels: Vec::new(), exit: None, caller: self.builder.location });
        let value = self.in_frame(self.frames.len() - 1, |this| {
            for (pattern, argument) in routine.parameters.iter().zip(arguments) {
                this.bind(pattern, &Place::Value(argument))?;
            }
            if !routine.has_return {
                return this.value(&routine.body);
            }
            this.block(|this, exit| {
                this.frame_mut().exit = Some(exit);
                this.value(&routine.body)
            })
        });
        self.frames.pop();
        value
    }

    /// Evaluates `body` in `frame`, as called from the current site.
    pub(super) fn in_frame(&mut self, frame: usize, body: impl FnOnce(&mut Self) -> Flow<Value>) -> Flow<Value> {
        let caller = (self.current, self.site, self.builder.location);
        let unused = self.calls.chains.len() + 1;
        (self.current, self.site) =
            (frame, Site { calls: *self.calls.chains.entry(self.site).or_insert(unused), syntax: 0 });
        let value = body(self);
        (self.current, self.site, self.builder.location) = caller;
        value
    }
}

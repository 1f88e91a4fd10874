//! One iteration of a row, made ready for the vectoriser.

use super::{Emitter, cost::is_quicker_in_scalars, gang::Gang, inner::InnerLoops, retreat::Retreat, shapes::Shapes};
use crate::ir::*;
use crate::passes::{self, Guard};
use std::borrow::Cow;

pub struct Iteration {
    pub function: Function,
    /// The position of the parameter that counts through the lanes.
    pub index: usize,
    pub shapes: Shapes,
    pub retreat: Retreat,
    /// What must hold before it is run, if it guesses.
    pub guard: Option<Guard>,
    /// The loops that gangs of their rounds take ahead, if it is scalar code.
    pub inner: InnerLoops,
}

/// How an iteration is to be run.
#[derive(Clone, Copy)]
pub struct Setting {
    /// The position of the parameter that counts through the lanes.
    pub index: usize,
    /// Whether that is the dispatch's only index.
    pub is_only_index: bool,
    pub may_guess: bool,
    /// Whether the rounds of its loops may be the lanes instead.
    pub may_look_inside: bool,
}

impl Iteration {
    /// Gives the gang that suits it too.
    pub fn new(
        module: &Module,
        source: &Function,
        setting: Setting,
        emitter: &dyn Emitter,
        longest_row: u64,
    ) -> (Self, Gang) {
        let Setting { index, is_only_index, may_guess, may_look_inside } = setting;
        let retreat_of =
            |function: &Function| if may_guess { Retreat::of(module, function) } else { Retreat::default() };
        let (mut function, mut retreat) = (Cow::Borrowed(source), retreat_of(source));
        let mut apply = |pass: &dyn Fn(&Function, &Retreat) -> Option<Function>| {
            if let Some(changed) = pass(&function, &retreat) {
                module.check(&changed);
                (retreat, function) = (retreat_of(&changed), Cow::Owned(changed));
            }
        };
        let is_distinct = |value| is_only_index && value == source.body.params[index];
        apply(&|function, _| passes::promote_elements(module, function, is_distinct));
        if may_guess {
            apply(&|function, retreat| passes::expect_usual_arms(function, index, retreat));
            apply(&|function, retreat| passes::hoist_loads(module, function, index, retreat));
            apply(&|function, retreat| passes::hoist_checks(function, retreat));
            apply(&|function, _| passes::lighten_searches(function, retreat_of));
            apply(&|function, _| passes::carry_stores(function));
            apply(&|function, retreat| passes::merge_checks(function, index + 1, retreat));
        }
        let shapes_of =
            |function: &Function, retreat: &_| Shapes::of(module, function, function.body.params[index], retreat);
        let mut shapes = shapes_of(&function, &retreat);
        let is_scalar = is_quicker_in_scalars(module, &function, &shapes, emitter);
        let mut inner =
            if may_look_inside { InnerLoops::of(module, &function, &shapes) } else { InnerLoops::default() };
        if inner.are_all() && !is_scalar {
            function = Cow::Owned(inner.expect_long(&function, index));
            retreat = retreat_of(&function);
            shapes = shapes_of(&function, &retreat);
            inner = InnerLoops::of(module, &function, &shapes);
        }
        let (function, gang) = if is_scalar || inner.are_all() {
            shapes = Shapes::default();
            (function.into_owned(), Gang::single(emitter))
        } else {
            inner = InnerLoops::default();
            let narrowed = passes::narrow_integers(&function, index, &shapes, &retreat);
            module.check(&narrowed);
            retreat = retreat_of(&narrowed);
            shapes = shapes_of(&narrowed, &retreat);
            let gang = Gang::choose(module, &narrowed, &shapes, emitter, longest_row);
            (narrowed, gang)
        };
        let guard = may_guess.then(|| passes::find_guard(&function, index));
        (Self { function, index, shapes, retreat, guard, inner }, gang)
    }

    /// `source` as it is, for one lane.
    pub fn scalar(module: &Module, source: &Function, index: usize) -> Self {
        let (shapes, retreat) = (Shapes::default(), Retreat::of(module, source));
        Self { function: source.clone(), index, shapes, retreat, guard: None, inner: InnerLoops::default() }
    }
}

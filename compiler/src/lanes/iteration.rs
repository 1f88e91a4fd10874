//! One iteration of a row, made ready for the vectoriser.

use super::{Emitter, cost::is_quicker_in_scalars, gang::Gang, retreat::Retreat, shapes::Shapes};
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
}

/// How an iteration is to be run.
#[derive(Clone, Copy)]
pub struct Setting {
    /// The position of the parameter that counts through the lanes.
    pub index: usize,
    /// Whether that is the dispatch's only index.
    pub is_only_index: bool,
    pub may_guess: bool,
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
        let Setting { index, is_only_index, may_guess } = setting;
        let retreat_of =
            |function: &Function| if may_guess { Retreat::of(module, function) } else { Retreat::default() };
        let analyse = |function: &Function| {
            module.check(function);
            let retreat = retreat_of(function);
            (Shapes::of(module, function, function.body.params[index], &retreat), retreat)
        };
        let (mut function, (mut shapes, mut retreat)) = (Cow::Borrowed(source), analyse(source));
        let is_distinct = |value| is_only_index && value == source.body.params[index];
        if let Some(promoted) = passes::promote_elements(module, source, is_distinct) {
            ((shapes, retreat), function) = (analyse(&promoted), Cow::Owned(promoted));
        }
        if may_guess && let Some(usual) = passes::expect_usual_arms(&function, index, &retreat) {
            ((shapes, retreat), function) = (analyse(&usual), Cow::Owned(usual));
        }
        let is_scalar = is_quicker_in_scalars(module, &function, &shapes, emitter);
        if may_guess && let Some(hoisted) = passes::hoist_checks(&function, &retreat) {
            ((shapes, retreat), function) = (analyse(&hoisted), Cow::Owned(hoisted));
        }
        let gang;
        if is_scalar {
            (shapes, gang) = (Shapes::default(), Gang::single(emitter));
        } else {
            function = Cow::Owned(passes::narrow_integers(&function, index, &shapes, &retreat));
            (shapes, retreat) = analyse(&function);
            gang = Gang::choose(module, &function, &shapes, emitter, longest_row);
        }
        let guard = may_guess.then(|| passes::find_guard(&function, index));
        (Self { function: function.into_owned(), index, shapes, retreat, guard }, gang)
    }
}

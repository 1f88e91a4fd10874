//! Finds the accesses with which each lane walks along a stretch of its own, one element in each round of a loop.

use super::shapes::*;
use crate::ir::*;
use crate::passes::{Counter, Rounds};

/// Accesses to one element in each round.
pub struct Walk {
    /// In order. Every round gets to them, unless it is the last and they are loads.
    pub accesses: Vec<Inst>,
    pub is_backwards: bool,
    /// If it stores: the loop's counter, and a value and a constant whose sum that is in the last round. It then stores
    /// the whole element, the loop has no other access to its memory, and all lanes go through the same rounds.
    pub last_round: Option<(Value, Value, i64)>,
}

pub fn find_walks(function: &Function, shapes: &Shapes, data: &InstData) -> Vec<Walk> {
    let Some(rounds) = Rounds::of(function, data) else { return Vec::new() };
    let element = |inst: Inst| {
        let Access { memory, stride, offset } = function[inst].op.access()?;
        Some((memory, function[inst].operands[0], stride, offset.checked_div(stride)?))
    };
    // An index that takes one element for each round has not wrapped, unless it is tiny.
    let is_straight = |value| function.ty(value).bytes() >= 4;
    let mut walks = Vec::<Walk>::new();
    for inst in rounds.in_every_round().filter(|&inst| matches!(function[inst].op, Op::Load(_) | Op::Store(_))) {
        let Some((_, index, ..)) = element(inst) else { continue };
        if let Some(walk) = walks.iter_mut().find(|walk| element(walk.accesses[0]) == element(inst)) {
            walk.accesses.push(inst);
        } else if !shapes.get(index).is_near()
            && let Some(step @ (1 | -1)) = rounds.step_of(index, &is_straight)
        {
            walks.push(Walk { accesses: vec![inst], is_backwards: step < 0, last_round: None });
        }
    }
    walks.retain_mut(|walk| {
        let is_changed = element(walk.accesses[0]).is_some_and(|(memory, ..)| rounds.changes(memory));
        walk.last_round = is_changed.then(|| last_round(function, shapes, data, &walk.accesses)).flatten();
        walk.last_round.is_some() || !is_changed
    });
    walks
}

/// [`Walk::last_round`], if the stores among `accesses` can wait for that.
fn last_round(function: &Function, shapes: &Shapes, data: &InstData, accesses: &[Inst]) -> Option<(Value, Value, i64)> {
    let (counter, body) = (Counter::of(function, data).filter(Counter::is_only_end)?, &data.regions[0]);
    let Access { memory, stride, .. } = function[accesses[0]].op.access()?;
    let (mut count, mut is_stored) = (0, vec![false; stride.min(u8::MAX.into()) as usize]);
    function
        .walk(&body.insts, &mut |_, data| count += usize::from(data.op.access().is_some_and(|it| it.memory == memory)));
    for data in accesses.iter().map(|&inst| &function[inst]) {
        if let Op::Store(Access { offset, .. }) = data.op {
            is_stored
                .get_mut((offset % stride) as usize..)?
                .get_mut(..function.ty(data.operands[1]).bytes() as usize)?
                .fill(true);
        }
    }
    // The last round must get to them all.
    let before = |access| &body.insts[..body.insts.iter().position(|&inst| inst == access).expect("in every round")];
    let are_reached = match counter.test {
        Some(test) => before(accesses[0]).contains(&test),
        None => !function.contents(before(accesses[accesses.len() - 1])).can_be_left(),
    };
    let target = Target::Continue(data.op.label()?);
    let is_uniform = !shapes.is_divergent(target)
        && !shapes.is_leaky(target)
        && [counter.param, counter.last().0].iter().all(|&value| shapes.get(value) == Shape::UNIFORM);
    (count == accesses.len() && !is_stored.contains(&false) && are_reached && is_uniform).then_some((
        counter.param,
        counter.last().0,
        counter.last().1,
    ))
}

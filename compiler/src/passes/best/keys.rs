//! Finds the *keys* of a loop's best item: what each round works out alike from that item and from the new one.

use super::Pair;
use crate::{ir::*, passes::Rounds};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

/// How many operations a load is taken for. That of the best item is a gather.
const GATHER: usize = 8;

#[derive(Default)]
pub struct Keys {
    /// Those that the rest of the loop uses.
    pub carried: Vec<Pair>,
    /// What need not be worked out if they are carried.
    pub saved: EntitySet<Value>,
    /// Whether that includes a load.
    pub has_load: bool,
}

/// The keys that follow from `fields` in a loop's `body`, or none if choosing between them would be no less work.
pub fn find_keys(function: &Function, body: &Region, rounds: &Rounds, fields: impl Iterator<Item = Pair>) -> Keys {
    let steps = movable(function, body, rounds);
    let computed: FxHashMap<_, _> = steps
        .iter()
        .map(|data| ((&data.op, data.operands.clone(), function.ty(data.results[0])), data.results[0]))
        .collect();
    let mut twins: FxHashMap<Value, Value> = fields.map(|field| (field.best, field.new)).collect();
    let (mut keys, mut work) = (Keys::default(), 0);
    for data in steps {
        let twin = |value: &Value| if rounds.defines(*value) { twins.get(value).copied() } else { Some(*value) };
        let Some(operands) = data.operands.iter().map(twin).collect::<Option<Values>>() else { continue };
        let (best, commutes) = (data.results[0], matches!(data.op, Op::Binary(op) if op.commutes()));
        let mut orders = [operands.clone()].into_iter().chain(commutes.then(|| operands.into_iter().rev().collect()));
        if let Some(&new) = orders.find_map(|operands| computed.get(&(&data.op, operands, function.ty(best)))) {
            twins.insert(best, new);
            keys.saved.insert(best);
            keys.has_load |= matches!(data.op, Op::Load(_));
            keys.carried.push(Pair { best, new });
            work += match data.op {
                Op::Cast | Op::Bitcast => 0,
                Op::Load(_) => GATHER,
                _ => 1,
            };
        }
    }
    let mut used = EntitySet::new();
    used.extend(body.exit.iter().flat_map(|exit| exit.values.iter().copied()));
    function.walk(&body.insts, &mut |_, data| {
        if data.results.first().is_none_or(|&result| !keys.saved.contains(result)) {
            used.extend(data.uses());
        }
    });
    keys.carried.retain(|key| used.contains(key.best));
    if work > keys.carried.len() { keys } else { Keys::default() }
}

/// The instructions that depend on the round, and could run before it: pure ones, and loads that rest on no check.
fn movable<'a>(function: &'a Function, body: &Region, rounds: &Rounds) -> Vec<&'a InstData> {
    let is_check = |data: &InstData| matches!(data.op, Op::Assert(_) | Op::Expect);
    let unchecked = body.insts.iter().take_while(|&&inst| !function.contains(&[inst], &is_check)).count();
    let can_move = |&(position, data): &(usize, &InstData)| match data.op {
        Op::Load(access) => position < unchecked && !rounds.changes(access.memory),
        ref op => op.is_pure(),
    };
    let all = body.insts.iter().map(|&inst| &function[inst]).enumerate().filter(can_move).map(|(_, data)| data);
    all.filter(|data| data.operands.iter().any(|&operand| rounds.defines(operand))).collect()
}

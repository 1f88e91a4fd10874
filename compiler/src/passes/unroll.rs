//! Writes out short loops whose number of rounds is a constant, so that their counters become constants too.
//! It needs a function with no variables.

use super::{Copier, rewrite};
use crate::ir::*;
use rustc_hash::FxHashMap;

/// The most rounds that are written out.
const MAX_ROUNDS: usize = 16;
/// The most instructions that a loop and the loops in it may become.
const MAX_INSTS: usize = 1200;

/// Gives `None` if there is no loop.
pub fn unroll_loops(source: &Function) -> Option<Function> {
    source
        .has_loop()
        .then(|| rewrite(source, |copier, builder, data, operands| unroll(copier, builder, data, operands, MAX_INSTS)))
}

fn unroll<'a>(
    copier: &mut Copier<'a>,
    builder: &mut Builder,
    data: &'a InstData,
    first: &[Value],
    budget: usize,
) -> Option<Values> {
    let (Op::Loop(label), [body]) = (&data.op, &data.regions[..]) else { return None };
    let (mut size, mut is_serial) = (1, false);
    let mut known = FxHashMap::default();
    let constant = |&value: &Value| Some((value, builder.known(copier.get(value)?)?));
    copier.source.walk(&body.insts, &mut |_, inner| {
        (size, is_serial) = (size + 1, is_serial || matches!(inner.op, Op::Parallel(_)));
        known.extend(inner.uses().filter_map(|value| constant(&value)));
    });
    known.extend(body.exit.iter().flat_map(|exit| &exit.values).filter_map(constant));
    let mut trial = Trial { function: copier.source, known };
    let rounds = trial.rounds(*label, body, first.iter().map(|&value| builder.known(value)).collect());
    let rounds = rounds.filter(|rounds| !is_serial && rounds * size <= budget)?;

    copier.retarget(Target::Break(*label), Target::Break(builder.open_block()));
    let mut params = Some(Values::from(first));
    for _ in 0..=rounds {
        let Some(current) = params else { break };
        copier.retarget(Target::Continue(*label), Target::Break(builder.open_block()));
        copier.region(builder, body, &current, &mut |c, b, data, operands| {
            unroll(c, b, data, operands, budget / rounds.max(1))
        });
        params = builder.close();
    }
    assert!(params.is_none(), "the builder knows all that the trial did, so it finds the last round too");
    Some(builder.close().unwrap_or_default())
}

/// The bits of some values, where they are known.
type Known = Vec<Option<u64>>;

/// Runs code on just the values that are constants.
struct Trial<'a> {
    function: &'a Function,
    known: FxHashMap<Value, u64>,
}

impl Trial<'_> {
    /// The most times that the loop is continued.
    fn rounds(&mut self, label: Label, body: &Region, mut params: Known) -> Option<usize> {
        for round in 0..=MAX_ROUNDS {
            self.assign(&body.params, &params);
            match agreed(&self.region(body), Target::Continue(label)) {
                None => return Some(round),
                Some(next) if next == params => break,
                Some(next) => params = next,
            }
        }
        None
    }

    fn assign(&mut self, values: &[Value], known: &[Option<u64>]) {
        for (position, &value) in values.iter().enumerate() {
            match known.get(position) {
                Some(&Some(bits)) => self.known.insert(value, bits),
                _ => self.known.remove(&value),
            };
        }
    }

    fn get(&self, values: &[Value]) -> Known {
        values.iter().map(|value| self.function.constant(*value).or_else(|| self.known.get(value).copied())).collect()
    }

    /// The exits that may be taken.
    fn region(&mut self, region: &Region) -> Vec<(Target, Known)> {
        let mut exits = Vec::new();
        for data in region.insts.iter().map(|&inst| &self.function[inst]) {
            let operands: Option<Vec<u64>> = self.get(&data.operands).into_iter().collect();
            let results = match (data.op.label(), &operands) {
                (Some(label), _) => {
                    self.assign(&data.regions[0].params, &[]);
                    let arms = match (&data.op, operands) {
                        (Op::If(_), Some(holds)) => &data.regions[1 - holds[0] as usize..][..1],
                        _ => &data.regions[..],
                    };
                    let inner: Vec<_> = arms.iter().flat_map(|arm| self.region(arm)).collect();
                    let results = agreed(&inner, Target::Break(label));
                    exits.extend(inner.into_iter().filter(|(target, _)| target.label() != label));
                    let Some(results) = results else { return exits };
                    results
                }
                (_, Some(operands)) if data.op.is_lanewise() => {
                    let [from, to] = [data.operands[operands.len() - 1], data.results[0]]
                        .map(|value| self.function.ty(value).scalar);
                    vec![Some(data.op.apply(from, to, operands))]
                }
                _ => Vec::new(),
            };
            self.assign(&data.results, &results);
        }
        exits.extend(region.exit.iter().map(|exit| (exit.target, self.get(&exit.values))));
        exits
    }
}

/// What all the exits to `target` agree on, if there are any.
fn agreed(exits: &[(Target, Known)], target: Target) -> Option<Known> {
    let passed = exits.iter().filter(|(other, _)| *other == target).map(|(_, known)| known.clone());
    passed.reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| a.filter(|_| a == b)).collect())
}

//! Checks the rules that [`super`] states. Debug builds run it after every pass.

use super::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// A broken rule, which is always a bug in the compiler.
#[derive(Debug, thiserror::Error)]
#[error("malformed IR: {rule}, at `{at}` in\n{function}")]
pub struct Malformed {
    /// The rule that is broken.
    pub rule: &'static str,
    at: String,
    function: String,
}

impl Module {
    /// In a debug build, panics if `function` is malformed.
    #[track_caller]
    pub(crate) fn check(&self, function: &Function) {
        if cfg!(debug_assertions)
            && let Err(error) = self.verify(function)
        {
            panic!("{error}");
        }
    }

    /// Checks a function that uses this module's memories, faults and functions.
    pub fn verify(&self, function: &Function) -> Result<(), Malformed> {
        let targets = FxHashMap::from_iter([(Target::Break(Label::FUNCTION), function.results.clone())]);
        let mut verifier = Verifier {
            module: self,
            function,
            visible: FxHashSet::default(),
            variables: FxHashMap::default(),
            parallels: 0,
            targets,
        };
        verifier.region(&function.body).map_err(|(rule, at)| Malformed { rule, at, function: function.to_string() })
    }
}

type Checked = Result<(), (&'static str, String)>;

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    visible: FxHashSet<Value>,
    /// How many `Parallel`s lie around the declaration of each visible variable.
    variables: FxHashMap<Variable, u32>,
    parallels: u32,
    /// The types that each target within reach takes.
    targets: FxHashMap<Target, Vec<Type>>,
}

impl Verifier<'_> {
    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.function.ty(value)).collect()
    }

    fn region(&mut self, region: &Region) -> Checked {
        self.visible.extend(&region.params);
        for data in region.insts.iter().map(|&inst| &self.function[inst]) {
            let require = |holds: bool, rule| {
                if holds {
                    Ok(())
                } else {
                    Err((rule, format!("{:?} = {} {:?}", data.results, data.op, data.operands)))
                }
            };
            require(data.operands.iter().all(|value| self.visible.contains(value)), "an operand is not visible")?;
            require(self.is_well_typed(data), "the types or counts are wrong")?;
            match data.op {
                Op::Declare(variable) => _ = self.variables.insert(variable, self.parallels),
                Op::Get(variable) => require(self.variables.contains_key(&variable), "the variable is not visible")?,
                Op::Set(variable) => {
                    require(self.variables.get(&variable) == Some(&self.parallels), "the variable is out of reach")?
                }
                _ => self.construct(data)?,
            }
            require(data.results.iter().all(|&value| self.visible.insert(value)), "a value is defined twice")?;
        }
        if let Some(Exit { target, values }) = &region.exit {
            let takes =
                self.targets.get(target).ok_or_else(|| ("the target is out of reach", format!("{target:?}")))?;
            if *takes != self.types(values) || !values.iter().all(|value| self.visible.contains(value)) {
                return Err(("an exit's values are wrong", format!("{target:?} {values:?}")));
            }
        }
        for data in region.insts.iter().map(|&inst| &self.function[inst]) {
            data.results.iter().for_each(|value| _ = self.visible.remove(value));
            if let Op::Declare(variable) = data.op {
                self.variables.remove(&variable);
            }
        }
        region.params.iter().for_each(|value| _ = self.visible.remove(value));
        Ok(())
    }

    fn construct(&mut self, data: &InstData) -> Checked {
        let Some(label) = data.op.label() else { return Ok(()) };
        let outer = matches!(data.op, Op::Parallel(_)).then(|| std::mem::take(&mut self.targets));
        self.parallels += u32::from(outer.is_some());
        self.targets.insert(Target::Break(label), self.types(&data.results));
        if let Op::Loop(_) = data.op {
            self.targets.insert(Target::Continue(label), self.types(&data.operands));
        }
        data.regions.iter().try_for_each(|region| self.region(region))?;
        self.targets.remove(&Target::Break(label));
        self.targets.remove(&Target::Continue(label));
        if let Some(outer) = outer {
            (self.targets, self.parallels) = (outer, self.parallels - 1);
        }
        Ok(())
    }

    fn is_well_typed(&self, data: &InstData) -> bool {
        let (operands, results) = (self.types(&data.operands), self.types(&data.results));
        let params: Vec<Vec<Type>> = data.regions.iter().map(|region| self.types(&region.params)).collect();
        let (bool, index) = (Type::from(Scalar::Bool), Type::from(Scalar::U64));
        let is_index = |ty: &Type| [index, Scalar::U32.into()].contains(ty);
        let is_aligned = |access: &Access, ty: Type| (access.stride | access.offset).is_multiple_of(ty.scalar.bytes());
        let callee = |id: FunctionId| {
            let callee = &self.module.functions[id];
            (callee.body.params.iter().map(|&param| callee.ty(param)).collect::<Vec<_>>(), &callee.results)
        };
        match (&data.op, &operands[..], &results[..]) {
            (Op::Const(bits), [], [ty]) => bits & !ty.scalar.ones() == 0,
            (Op::Undefined, [], [_]) | (Op::Cold | Op::Declare(_), [], []) | (Op::Register(_), ..) => true,
            (Op::Note(Note::Used), [_], []) | (Op::Note(Note::Brief), [], []) => true,
            (Op::Expect, [condition], []) => *condition == bool,
            (Op::Size(_), [], [ty]) => *ty == index,
            (Op::Note(Note::Iteration), indices, []) => indices.iter().all(|&ty| ty == index),
            (Op::Unary(op), [a], [ty]) => a == ty && op.accepts(ty.scalar),
            (Op::Binary(op), [a, b], [ty]) => a == ty && b == ty && op.accepts(ty.scalar),
            (Op::Compare(_), [a, b], [ty]) => a == b && *ty == a.with(Scalar::Bool),
            (Op::MulAdd(_), [a, b, c], [ty]) => [a, b, c] == [ty; 3] && ty.scalar.is_float(),
            (Op::Float(op), _, [ty]) => operands == vec![*ty; op.arity()] && ty.scalar.is_float(),
            (Op::Select, [condition, a, b], [ty]) => {
                a == ty && b == ty && [bool, ty.with(Scalar::Bool)].contains(condition)
            }
            (Op::Cast, [a], [ty]) => {
                a.lanes == ty.lanes && (ty.scalar.is_int() || (ty.scalar.is_float() && a.scalar != Scalar::Bool))
            }
            (Op::Bitcast, [a], [ty]) => a.bytes() == ty.bytes() && ![a.scalar, ty.scalar].contains(&Scalar::Bool),
            (Op::Splat, [a], [ty]) => *a == ty.scalar.into(),
            (Op::Pack, _, [ty]) => operands == vec![Type::from(ty.scalar); ty.lanes.into()],
            (Op::Extract(lane), [a], [ty]) => *lane < a.lanes && *ty == a.scalar.into(),
            (Op::Load(access), [at], [ty]) => is_index(at) && is_aligned(access, *ty),
            (Op::Atomic(op, access), [at, values @ ..], [ty]) => {
                let is_scalar = values.iter().chain([ty]).all(|value| *value == ty.scalar.into());
                is_index(at) && is_scalar && op.accepts(ty.scalar, values.len()) && is_aligned(access, *ty)
            }
            (Op::Store(access), [at, ty], []) => {
                let kind = &self.module.memories[access.memory].kind;
                let is_read_only =
                    matches!(kind, MemoryKind::Constant(_) | MemoryKind::Argument { writable: false, .. });
                is_index(at) && is_aligned(access, *ty) && !is_read_only
            }
            (Op::Assert(fault), [condition, arguments @ ..], []) => {
                let wanted = self.module.faults[*fault].arguments().map(Type::from);
                *condition == bool
                    && arguments.len() <= FaultData::MAX_ARGUMENTS
                    && wanted.eq(arguments.iter().copied())
            }
            (Op::Recurse(label), [depth], []) => {
                *depth == index && self.targets.contains_key(&Target::Continue(*label))
            }
            (Op::Call(function), ..) => callee(*function) == (operands, &results),
            (Op::OwnWgsl(own), _, [ty]) => own.result == *ty && own.parameters.iter().map(|(_, ty)| ty).eq(&operands),
            (Op::Estimate(_), [a], [ty]) => a == ty && *ty == Scalar::F32.into(),
            (Op::Get(variable), [], [ty]) | (Op::Set(variable), [ty], []) => {
                self.function.variables[*variable].0 == *ty
            }
            (Op::Block(_), [], _) => params == [[]],
            (Op::If(_), [condition], _) => *condition == bool && params == [[], []],
            (Op::Loop(_), ..) => params == [operands],
            (Op::Parallel(_), _, []) => (1..=3).any(|n| operands == vec![index; 2 * n] && params == [vec![index; n]]),
            (&Op::Dispatch { function, dimensions }, ..) => {
                let (bounds, arguments) = operands.split_at(2 * usize::from(dimensions));
                callee(function) == ([&bounds[..dimensions.into()], arguments].concat(), &results)
                    && bounds.iter().all(|&ty| ty == index)
                    && !arguments.iter().chain(&results).any(|ty| ty.is_vector())
            }
            (Op::Thread, ..) => (1..=3).any(|n| operands == vec![index; n] && results == operands),
            (Op::Barrier(_), [], []) => true,
            (Op::Shuffle, &[word, lane, takes_part], &[ty]) => {
                [word, lane, ty] == [Scalar::U32.into(); 3] && takes_part == bool
            }
            (Op::Ballot, &[holds], &[ty]) => holds == bool && ty == Scalar::U32.into(),
            (Op::Threads { function, .. }, _, []) => callee(*function) == (operands, &results),
            _ => false,
        }
    }
}

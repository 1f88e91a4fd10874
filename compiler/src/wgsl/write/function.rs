//! One function's statements and control flow.
//!
//! WGSL's `break` leaves only the innermost `loop` or `switch`. So a `Block` or `If` that is left from deep inside is
//! wrapped in a `switch`, and a jump that has further to go sets `jump`, which is tested at each level on its way.

use super::expression::{self, Expression, component, type_name};
use super::{Globals, Names};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// The longest expression that is written where it is used, instead of getting a `let`.
const MAX_INLINE_CHARS: usize = 64;

/// Mesa nests what follows an early `return` one level deeper, unless it is in a loop, and lavapipe ignores conditions
/// that are over 80 deep. So a function with more returns than this is written as a loop of one round.
const MAX_BARE_RETURNS: usize = 16;

/// An open `loop` or `switch`.
struct Breakable {
    label: Label,
    /// The jumps that leave it on their way to somewhere else.
    passing: Vec<Target>,
}

struct Writer<'a> {
    globals: &'a Globals<'a>,
    function: &'a Function,
    names: Names,
    temporaries: u32,
    expressions: SecondaryMap<Value, Expression>,
    uses: SecondaryMap<Value, u32>,
    /// The variables that take the values passed to each target.
    receivers: FxHashMap<Target, Vec<String>>,
    breakables: Vec<Breakable>,
    /// The targets that `jump` can name. It holds one's position plus one, or zero.
    far_targets: Vec<Target>,
    text: String,
    depth: usize,
}

pub fn write(globals: &Globals, names: Names, id: FunctionId) -> String {
    let function = &globals.program.module.functions[id];
    let (temporaries, expressions, uses, receivers, breakables, far_targets, text) = Default::default();
    let mut writer = Writer {
        globals,
        function,
        names,
        temporaries,
        expressions,
        uses,
        receivers,
        breakables,
        far_targets,
        text,
        depth: 1,
    };
    let (end, mut returns) = (Target::Break(Label::FUNCTION), 0);
    function.walk(&function.body.insts, &mut |_, data| {
        data.uses().for_each(|value| writer.uses[value] += 1);
        returns += data.regions.iter().flat_map(|region| &region.exit).filter(|exit| exit.target == end).count();
    });
    function.body.exit.iter().flat_map(|exit| &exit.values).for_each(|&value| writer.uses[value] += 1);

    let params = if id == globals.program.module.entry {
        for (&param, text) in function.body.params.iter().zip(["group.x", "group.y", "invocation"]) {
            writer.expressions[param] = Expression::primary(text.into());
        }
        "@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) invocation: u32".into()
    } else {
        let declare = |&param: &Value| format!("{}: {}", writer.define(param), type_name(function.ty(param)));
        function.body.params.iter().map(declare).collect::<Vec<_>>().join(", ")
    };
    let result = match function.results[..] {
        [] => String::new(),
        [ty] => format!(" -> {}", type_name(ty)),
        _ => unreachable!("a shader's function has several results"),
    };
    let natural = function.results.is_empty().then_some(end);
    if globals.program.features.software && natural.is_some() && returns > MAX_BARE_RETURNS {
        writer.braces("loop", |this| {
            this.region(&function.body, natural);
            // A driver would unroll a loop that it could see ends here.
            this.braces(format!("if {} == 0u", this.hidden_zero()), |this| this.line("break;"));
        });
    } else {
        writer.region(&function.body, natural);
    }
    let jump = if writer.far_targets.is_empty() { "" } else { "    var jump = 0u;\n" };
    format!("fn {}({params}){result} {{\n{jump}{}}}\n", globals.functions[id], writer.text)
}

impl Writer<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend(["    ".repeat(self.depth).as_str(), line.as_ref(), "\n"]);
    }

    fn braces(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Self)) {
        self.line(format!("{} {{", head.as_ref()));
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line("}");
    }

    /// Gives `value` an identifier.
    fn define(&mut self, value: Value) -> String {
        let name = self.function.values[value].name.map(|name| self.names.fresh(name)).unwrap_or_else(|| {
            self.temporaries += 1;
            format!("v{}", self.temporaries)
        });
        self.expressions[value] = Expression::primary(name.clone());
        name
    }

    /// Writes `region`, whose end leads to `natural` with no jump.
    fn region(&mut self, region: &Region, natural: Option<Target>) {
        let function = self.function;
        let operands = region.insts.iter().flat_map(|&inst| &function[inst].operands);
        let used_here: FxHashSet<Value> =
            operands.chain(region.exit.iter().flat_map(|exit| &exit.values)).copied().collect();
        for data in region.insts.iter().map(|&inst| &function[inst]) {
            match data.op.label() {
                Some(label) => self.construct(data, label),
                None => self.inst(data, &used_here),
            }
        }
        let Some(Exit { target, values }) = &region.exit else { return };
        if let (Target::Break(Label::FUNCTION), &[result]) = (target, &values[..]) {
            return self.line(format!("return {};", self.expressions[result].text));
        }
        for (position, &value) in values.iter().enumerate() {
            self.line(format!("{} = {};", self.receivers[target][position], self.expressions[value].text));
        }
        if natural != Some(*target) {
            self.jump(*target, false);
        }
    }

    fn inst(&mut self, data: &InstData, used_here: &FxHashSet<Value>) {
        let operands: Vec<&Expression> = data.operands.iter().map(|&value| &self.expressions[value]).collect();
        // An expression may move to where it is used only if no store can change it.
        let (expression, may_move) = match data.op {
            Op::Cold => return,
            Op::Barrier(scope) => {
                if scope != BarrierScope::Internal {
                    self.line("storageBarrier();");
                }
                return self.line("workgroupBarrier();");
            }
            Op::Shuffle => (Expression::call("subgroupShuffle", operands.into_iter().take(2)), false),
            Op::Ballot => (Expression::primary(format!("subgroupBallot({}).x", operands[0].text)), false),
            Op::Atomic(AtomicOp::CompareExchange, access) => return self.compare_exchange(data, access.memory),
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => self.access(data, access.memory),
            Op::Call(callee) => (Expression::call(&self.globals.functions[callee], operands), true),
            Op::OwnWgsl(ref own) => (Expression::call(&self.globals.own[&**own], operands), true),
            // WGSL evaluates constant vectors itself, and refuses to let them wrap.
            _ => (expression::pure(self.function, data, &operands), data.op != Op::Pack),
        };
        let Some(&result) = data.results.iter().find(|&&result| self.uses[result] > 0) else {
            // WGSL wants the result of a subgroup's operation to be used.
            let discard = if matches!(data.op, Op::Shuffle | Op::Ballot) { "_ = " } else { "" };
            return self.line(format!("{discard}{};", expression.text));
        };
        let is_passing =
            self.uses[result] == 1 && used_here.contains(&result) && self.function.values[result].name.is_none();
        if data.operands.is_empty() || (may_move && is_passing && expression.text.len() <= MAX_INLINE_CHARS) {
            self.expressions[result] = expression;
        } else {
            let name = self.define(result);
            self.line(format!("let {name} = {};", expression.text));
        }
    }

    /// WGSL's own may fail although the values are equal, and must then be tried again.
    fn compare_exchange(&mut self, data: &InstData, memory: Memory) {
        let (call, current) = (self.access(data, memory).0.text, self.expressions[data.operands[1]].text.clone());
        let (old, attempt) = (self.define(data.results[0]), self.names.fresh("attempt"));
        self.line(format!("var {old} = {}();", type_name(self.function.ty(data.results[0]))));
        self.braces("loop", |this| {
            this.line(format!("let {attempt} = {call};"));
            this.line(format!("{old} = {attempt}.old_value;"));
            this.braces(format!("if {attempt}.exchanged || {old} != ({current})"), |this| this.line("break;"));
        });
    }

    /// The launch's first word. Older lavapipe recompiles a shader with the values of the uniforms that it reads at
    /// fixed places, so there it is its own index.
    fn hidden_zero(&self) -> String {
        let (launch, _) = &self.globals.arrays[&self.globals.program.launch];
        if self.globals.program.features.software {
            format!("{launch}[{launch}[0].x].x")
        } else {
            format!("{launch}[0].x")
        }
    }

    /// Also says whether the memory is constant.
    fn access(&self, data: &InstData, memory: Memory) -> (Expression, bool) {
        let (name, array) = &self.globals.arrays[&memory];
        let place = match self.function.constant(data.operands[0]) {
            Some(0) if memory == self.globals.program.launch => self.hidden_zero(),
            Some(word) if memory == self.globals.program.launch => {
                format!("{name}[{}].{}", word / 4, component(word as u8 % 4))
            }
            Some(0) if memory == self.globals.program.report => format!("{name}.claim"),
            Some(word) if memory == self.globals.program.report && array.is_written() => {
                format!("{name}.words[{}]", word - 1)
            }
            _ if data.results.first().is_some_and(|&loaded| self.function.ty(loaded) != array.element) => {
                let (word, lanes) = (&self.expressions[data.operands[0]], array.element.lanes);
                format!("{name}[{word} >> {}u][{word} & {}u]", lanes.ilog2(), lanes - 1)
            }
            _ => format!("{name}[{}]", self.expressions[data.operands[0]].text),
        };
        let value = data.operands.get(1).map(|&value| &self.expressions[value]);
        let atomic = |verb: &str| {
            let values = data.operands[1..].iter().map(|&value| &self.expressions[value]);
            Expression::call(
                &format!("atomic{verb}"),
                [&Expression::primary(format!("&{place}"))].into_iter().chain(values),
            )
        };
        let expression = match (&data.op, value) {
            (Op::Atomic(AtomicOp::Update(op), _), _) => atomic(&format!("{op:?}")),
            (Op::Atomic(AtomicOp::CompareExchange, _), _) => atomic("CompareExchangeWeak"),
            (Op::Atomic(AtomicOp::Swap, _), _) if self.uses[data.results[0]] > 0 => atomic("Exchange"),
            (_, Some(_)) if array.atomic => atomic("Store"),
            (_, None) if array.atomic => atomic("Load"),
            (_, Some(value)) => Expression::primary(format!("{place} = {}", value.text)),
            (_, None) => Expression::primary(place),
        };
        (expression, array.binding.as_ref().is_some_and(|binding| !binding.written))
    }

    fn construct(&mut self, data: &InstData, label: Label) {
        let (function, end) = (self.function, Target::Break(label));
        // A `var` with no initialiser has been known to keep its value from the last round of a loop.
        let results = data.results.iter().map(|&result| {
            let name = self.define(result);
            self.line(format!("var {name} = {}();", type_name(function.ty(result))));
            name
        });
        let results = results.collect();
        self.receivers.insert(end, results);

        let leaves = |inner: &InstData| inner.regions.iter().flat_map(|it| &it.exit).any(|exit| exit.target == end);
        if let Op::Loop(_) = data.op {
            self.repeat(data, label);
        } else if data.regions.iter().any(|region| function.contains(&region.insts, &leaves)) {
            self.breakable("switch 0", label, |this| this.braces("default:", |this| this.once(data, end)));
        } else {
            self.once(data, end);
        }
    }

    /// Writes a `Block` or an `If`.
    fn once(&mut self, data: &InstData, end: Target) {
        let [yes, no] = &data.regions[..] else { return self.region(&data.regions[0], Some(end)) };
        let is_empty = |arm: &Region| {
            arm.insts.is_empty() && arm.exit.as_ref().is_some_and(|exit| exit.target == end && exit.values.is_empty())
        };
        let condition = self.expressions[data.operands[0]].clone();
        let (condition, first, second) = if is_empty(yes) { (condition.not(), no, yes) } else { (condition, yes, no) };
        self.braces(format!("if {}", condition.text), |this| {
            this.region(first, Some(end));
            if !is_empty(second) {
                this.depth -= 1;
                this.line("} else {");
                this.depth += 1;
                this.region(second, Some(end));
            }
        });
    }

    /// Each round copies the variables that carry its parameters, so the next values can be assigned in any order.
    fn repeat(&mut self, data: &InstData, label: Label) {
        let body = &data.regions[0];
        let carriers = body.params.iter().zip(&data.operands).map(|(&param, &first)| {
            let name = self.names.fresh(&format!("next_{}", self.function.values[param].name.unwrap_or_default()));
            self.line(format!("var {name} = {};", self.expressions[first].text));
            name
        });
        let carriers: Vec<String> = carriers.collect();
        self.receivers.insert(Target::Continue(label), carriers.clone());
        self.breakable("loop", label, |this| {
            for (&param, carrier) in body.params.iter().zip(carriers) {
                let name = this.define(param);
                this.line(format!("let {name} = {carrier};"));
            }
            this.region(body, Some(Target::Continue(label)));
        });
    }

    fn breakable(&mut self, head: &str, label: Label, body: impl FnOnce(&mut Self)) {
        self.breakables.push(Breakable { label, passing: Vec::new() });
        self.braces(head, body);
        for target in self.breakables.pop().expect("pushed above").passing {
            let number = self.number(target);
            self.braces(format!("if jump == {number}u"), |this| this.jump(target, true));
        }
    }

    /// Goes to `target`, or one level towards it. `is_under_way` if `jump` already names it.
    fn jump(&mut self, target: Target, is_under_way: bool) {
        if target == Target::Break(Label::FUNCTION) {
            return self.line("return;");
        }
        let innermost = self.breakables.last_mut().expect("a construct to leave");
        if innermost.label == target.label() {
            let is_break = matches!(target, Target::Break(_));
            if is_under_way {
                self.line("jump = 0u;");
            }
            return self.line(if is_break { "break;" } else { "continue;" });
        }
        if !innermost.passing.contains(&target) {
            innermost.passing.push(target);
        }
        if !is_under_way {
            let number = self.number(target);
            self.line(format!("jump = {number}u;"));
        }
        self.line("break;");
    }

    fn number(&mut self, target: Target) -> usize {
        if !self.far_targets.contains(&target) {
            self.far_targets.push(target);
        }
        self.far_targets.iter().take_while(|&&other| other != target).count() + 1
    }
}

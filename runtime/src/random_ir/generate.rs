//! Makes a random kernel with no races, which ends, and whose results the IR fixes exactly.
//!
//! Its parameters are `rows`, `columns`, the length of each input, and one of each scalar. Its slices are an input of
//! each scalar, and then an output of each.

use cranelift_entity::{EntityRef, PrimaryMap};
use fastrand::Rng;
use lanecast_compiler::ir::{BinaryOp::*, Scalar::*, UnaryOp::*, *};

pub const SCALARS: [Scalar; 11] = [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64];
/// How many scalars of each output belong to each iteration.
const OWNED: u64 = 8;
/// How many scalars of an input make an element. Every spacing goes into it.
const INPUT_ELEMENT: u32 = 24;
const LOCAL_LEN: u32 = 8;

pub struct Layout {
    pub rows: u64,
    pub columns: u64,
}

impl Layout {
    pub fn input_len(&self) -> u64 {
        (8 * self.rows * self.columns + 128).next_multiple_of(INPUT_ELEMENT.into())
    }

    pub fn output_len(&self) -> u64 {
        OWNED * self.rows * self.columns
    }
}

/// Mostly the values at which operations go wrong.
pub fn bits(random: &mut Rng, scalar: Scalar) -> u64 {
    let power = 1i128 << random.u32(0..=64);
    let near_power = (power + random.i128(-1..=1)) * if random.bool() { 1 } else { -1 };
    match (scalar.is_float(), random.u8(0..8)) {
        (false, 0..=2) => scalar.wrap(random.i128(-3..9)),
        (false, 3..=4) => scalar.wrap(near_power),
        (false, _) => scalar.wrap(random.i128(..)),
        (true, 0) => scalar.round(random.choice([0.0, -0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY]).unwrap()),
        (true, 1) => scalar.round(near_power as f64),
        (true, 2) => scalar.wrap(random.i128(..)),
        (true, _) => scalar.round(f64::from(random.i32(-2400..2400)) / 8.0),
    }
}

/// Whether the kernel's iterations are its rows, rather than its cells.
fn has_rows(seed: u64) -> bool {
    seed % 3 == 2
}

/// The rows and columns to launch the kernel with.
pub fn sizes(seed: u64) -> [[u64; 2]; 3] {
    if has_rows(seed) { [[19, 3], [70, 37], [3, 141]] } else { [[1, 3], [2, 64], [2, 141]] }
}

pub fn module(seed: u64) -> Module {
    let mut random = Rng::with_seed(seed);
    let (mut memories, interleaves) = (PrimaryMap::new(), random.bool() && (!has_rows(seed) || random.u8(0..3) == 0));
    for (slice, scalar) in (0..).zip(SCALARS.repeat(2)) {
        let writable = slice as usize >= SCALARS.len();
        let scalars =
            if writable { [1, OWNED as u32][usize::from(interleaves)] } else { [1, INPUT_ELEMENT][random.usize(..2)] };
        let kind = MemoryKind::Argument { slice, writable };
        memories.push(MemoryData { name: "slice", kind, element_bytes: scalars * scalar.bytes() });
    }
    let palette: Vec<Scalar> = (0..random.usize(1..5)).map(|_| random.choice(SCALARS).unwrap()).collect();
    let kind = MemoryKind::Private(LOCAL_LEN * palette[0].bytes());
    let local = memories.push(MemoryData { name: "local", kind, element_bytes: palette[0].bytes() });
    let message = vec![MessagePart::Argument(U64)];
    let faults = PrimaryMap::from_iter([FaultData { location: Default::default(), message, indices: None }]);

    let mut builder = Builder::new("random");
    let [rows, columns, len] = [(); 3].map(|()| builder.parameter(U64));
    let uniforms = SCALARS.map(|scalar| builder.parameter(scalar));
    let zero = builder.int(U64, 0);
    let (label, indices) = builder.open_parallel(&[zero, rows, zero, columns][..if has_rows(seed) { 2 } else { 4 }]);
    let (row, count) = (builder.binary(Mul, indices[0], columns), builder.binary(Mul, rows, columns));
    let targets = vec![Target::Break(label)];
    let mut generator = Generator {
        random,
        builder,
        palette,
        uniforms,
        row,
        column: indices[indices.len() - 1],
        columns,
        count,
        len,
        local,
        interleaves,
        variables: Vec::new(),
        counters: Vec::new(),
        targets,
    };
    if has_rows(seed) {
        generator.loops_along_row()
    } else {
        generator.body()
    }
    let mut builder = generator.builder;
    builder.break_to(label, &[]);
    builder.close();
    builder.break_to(Label::FUNCTION, &[]);
    let functions = PrimaryMap::from_iter([builder.finish(Vec::new())]);
    Module {
        entry: FunctionId::new(0),
        functions,
        memories,
        faults,
        prints: Vec::new(),
        options: Options { scatter: true, ..Options::default() },
    }
}

pub struct Generator {
    pub random: Rng,
    pub builder: Builder,
    /// The scalars that this kernel mostly uses.
    pub palette: Vec<Scalar>,
    pub uniforms: [Value; SCALARS.len()],
    /// The number of the row's first iteration.
    pub row: Value,
    pub column: Value,
    pub columns: Value,
    /// The number of iterations.
    pub count: Value,
    pub len: Value,
    pub local: Memory,
    /// Whether an iteration's outputs lie together.
    pub interleaves: bool,
    pub variables: Vec<(Variable, Type)>,
    /// Those of the loops around the code at hand.
    pub counters: Vec<Value>,
    pub targets: Vec<Target>,
}

pub fn position(scalar: Scalar) -> usize {
    SCALARS.iter().position(|&other| other == scalar).unwrap()
}

impl Generator {
    fn body(&mut self) {
        for index in 0..LOCAL_LEN {
            let (index, value) = (self.builder.int(U64, index), self.expression(self.palette[0].into(), 0));
            self.builder.effect(Op::Store(self.local_access()), &[index, value]);
        }
        for _ in 0..self.random.u8(1..5) {
            let ty = self.ty();
            let (variable, value) = (self.builder.declare(self.builder.depth(), ty, None), self.expression(ty, 1));
            self.builder.set(variable, value);
            self.variables.push((variable, ty));
        }
        let depth = self.random.u32(0..4);
        self.statements(depth);
        for (variable, _) in self.variables.clone() {
            let value = self.builder.get(variable);
            self.store(value);
        }
    }

    pub fn scalar(&mut self) -> Scalar {
        self.palette[self.random.usize(..self.palette.len())]
    }

    fn ty(&mut self) -> Type {
        self.scalar().times(self.random.choice([1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 4, 4, 8]).unwrap())
    }

    fn local_access(&self) -> Access {
        Access { memory: self.local, stride: self.palette[0].bytes(), offset: 0 }
    }

    pub fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.u8(1..4) {
            match self.random.u8(0..if depth == 0 { 5 } else { 12 }) {
                0..=2 => {
                    let (variable, ty) = self.variables[self.random.usize(..self.variables.len())];
                    let value = self.expression(ty, 3);
                    self.builder.set(variable, value);
                }
                3 => {
                    let ty = self.ty();
                    let value = self.expression(ty, 3);
                    self.store(value);
                }
                4 => {
                    let (index, value) = (self.below(LOCAL_LEN), self.expression(self.palette[0].into(), 2));
                    self.builder.effect(Op::Store(self.local_access()), &[index, value]);
                }
                5..=7 => self.branch(depth - 1),
                8 | 9 => self.repeat(depth - 1),
                _ => self.count(depth - 1),
            }
        }
    }

    fn branch(&mut self, depth: u32) {
        let condition = self.condition(2);
        let label = self.builder.open_if(condition);
        self.targets.push(Target::Break(label));
        for is_second in [false, true] {
            if is_second {
                self.builder.open_else();
            }
            if self.random.u8(0..4) > 0 {
                self.statements(depth);
            }
            let target = if self.random.u8(0..3) == 0 {
                self.targets[self.random.usize(..self.targets.len())]
            } else {
                Target::Break(label)
            };
            self.builder.exit(target, &[]);
        }
        self.targets.pop();
        self.builder.close();
    }

    fn repeat(&mut self, depth: u32) {
        let (rounds, left) = (self.below(4), self.builder.declare(self.builder.depth(), U64, None));
        self.builder.set(left, rounds);
        let (label, _) = self.builder.open_loop(&[]);
        let rounds = self.builder.get(left);
        let (is_done, fewer) =
            (self.builder.compare_int(CompareOp::Eq, rounds, 0), self.builder.binary_int(Sub, rounds, 1));
        self.builder.exit_if(is_done, Target::Break(label), &[]);
        self.builder.set(left, fewer);
        self.targets.extend([Target::Break(label), Target::Continue(label)]);
        self.statements(depth);
        self.targets.truncate(self.targets.len() - 2);
        self.builder.continue_to(label, &[]);
        self.builder.close();
    }

    /// A `U64` below `limit`.
    pub fn below(&mut self, limit: u32) -> Value {
        let scalar = Some(self.scalar()).filter(|scalar| scalar.is_int()).unwrap_or(U32).unsigned();
        let value = self.expression(scalar.into(), 1);
        let small = self.builder.binary_int(Rem, value, limit);
        self.builder.cast(small, U64)
    }

    /// One of the iteration's own places in an output, whose lanes follow one another if it is a vector's.
    pub fn owned(&mut self, ty: Type) -> (Access, Value) {
        let (memory, bytes) = (Memory::new(SCALARS.len() + position(ty.scalar)), ty.scalar.bytes());
        let iteration = self.builder.binary(Add, self.row, self.column);
        if self.interleaves {
            let offset = self.random.u32(0..=OWNED as u32 - u32::from(ty.lanes)) * bytes;
            return (Access { memory, stride: OWNED as u32 * bytes, offset }, iteration);
        }
        // The planes of single scalars come after those of vectors of four.
        let plane = if ty.is_vector() { 0 } else { self.random.u64(4..OWNED) };
        let start = self.builder.binary_int(Mul, self.count, plane);
        (Access { memory, stride: ty.bytes(), offset: 0 }, self.builder.binary(Add, start, iteration))
    }

    pub fn store(&mut self, value: Value) {
        let is_whole = self.interleaves || self.builder.ty(value).lanes == 4;
        for value in if is_whole { Values::from_iter([value]) } else { self.builder.unpack(value) } {
            let (access, index) = self.owned(self.builder.ty(value));
            self.builder.effect(Op::Store(access), &[index, value]);
        }
    }

    pub fn condition(&mut self, depth: u32) -> Value {
        self.comparison(1, depth)
    }

    fn comparison(&mut self, lanes: u8, depth: u32) -> Value {
        let ty = self.scalar().times(lanes);
        let (a, b) = (self.expression(ty, depth), self.expression(ty, depth));
        self.builder.compare(
            self.random.choice([CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Lt, CompareOp::Le]).unwrap(),
            a,
            b,
        )
    }

    fn leaf(&mut self, ty: Type) -> Value {
        let variables: Vec<_> = self.variables.iter().filter(|(_, other)| *other == ty).collect();
        match (self.random.u8(0..12), self.random.choice(variables)) {
            (0..4, Some(&(variable, _))) => self.builder.get(variable),
            (4 | 5, _) => self.builder.constant(ty, bits(&mut self.random, ty.scalar)),
            (6, _) => self.builder.splat(self.uniforms[position(ty.scalar)], ty.lanes),
            (7, _) if ty.scalar != Bool && !ty.is_vector() => {
                let neighbour = self.neighbour();
                self.builder.cast(neighbour, ty.scalar)
            }
            (8, _) if !ty.is_vector() && self.random.u8(0..4) == 0 => {
                let (access, index) = self.owned(ty);
                self.builder.op(Op::Load(access), &[index], ty)
            }
            (9, Some(_)) if ty == self.palette[0].into() => {
                let index = self.below(LOCAL_LEN);
                self.builder.op(Op::Load(self.local_access()), &[index], ty)
            }
            _ => self.load(ty),
        }
    }

    pub fn expression(&mut self, ty: Type, depth: u32) -> Value {
        if depth == 0 || self.random.u8(0..6) == 0 {
            return self.leaf(ty);
        }
        let (scalar, depth) = (ty.scalar, depth - 1);
        match self.random.u8(0..14) {
            0..4 if scalar == Bool => self.comparison(ty.lanes, depth),
            0..3 => {
                let from = if self.random.bool() { self.scalar() } else { self.random.choice(SCALARS).unwrap() };
                let from = if from == Bool && scalar.is_float() { U8 } else { from };
                let a = self.expression(ty.with(from), depth);
                self.builder.cast(a, scalar)
            }
            3 | 4 => {
                let all = [Neg, Not, Abs, Sqrt, Floor, Ceil, Trunc, RoundEven, CountOnes, LeadingZeros, TrailingZeros];
                let op =
                    self.random.choice(all.into_iter().filter(|op| op.accepts(scalar)).collect::<Vec<_>>()).unwrap();
                let a = self.expression(ty, depth);
                self.builder.unary(op, a)
            }
            5 => {
                let lanes = if self.random.bool() { 1 } else { ty.lanes };
                let (condition, yes, no) =
                    (self.comparison(lanes, depth), self.expression(ty, depth), self.expression(ty, depth));
                self.builder.select(condition, yes, no)
            }
            6 if ty.is_vector() => {
                let lanes: Values = (0..ty.lanes).map(|_| self.expression(scalar.into(), depth / 2)).collect();
                self.builder.pack(&lanes)
            }
            6 if self.random.u8(0..3) == 0 => {
                let vector = self.expression(scalar.times(4), depth);
                self.builder.extract(vector, self.random.u8(0..4))
            }
            7 if scalar.is_float() => {
                let operands = [(); 3].map(|()| self.expression(ty, depth));
                self.builder.op(Op::MulAdd(Fusion::Required), &operands, ty)
            }
            8 if scalar.is_float() => {
                let bits = self.expression(ty.with(scalar.unsigned()), depth);
                self.builder.bitcast(bits, scalar)
            }
            _ => self.binary(ty, depth),
        }
    }

    fn binary(&mut self, ty: Type, depth: u32) -> Value {
        let all = [Add, Sub, Mul, MulHigh, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max, SaturatingAdd, SaturatingSub];
        let op = self.random.choice(all.into_iter().filter(|op| op.accepts(ty.scalar)).collect::<Vec<_>>()).unwrap();
        let (a, b) = (self.expression(ty, depth), self.expression(ty, depth));
        let result = self.builder.binary(op, a, b);
        self.without_negative_zero(result, op)
    }

    /// Either zero may be the least of two, and adding zero makes both the same.
    pub fn without_negative_zero(&mut self, result: Value, op: BinaryOp) -> Value {
        let ty = self.builder.ty(result);
        let zero = self.builder.constant(ty, 0);
        if ty.scalar.is_float() && matches!(op, Min | Max) { self.builder.binary(Add, result, zero) } else { result }
    }
}

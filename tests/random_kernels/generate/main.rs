//! Writes one kernel for each seed in `LANECAST_SEEDS`, as Rust source that the test includes.
//!
//! Every kernel compiles, ends, has no race, and uses nothing whose result std leaves open. A few of them panic.

mod expression;
mod grid;
mod iterator;
mod statement;
mod vector;

use fastrand::Rng;
use std::{env, fs, path::Path};
use vector::{VECTORS, fields, lane_of};

/// Quick enough for every run of the tests.
const DEFAULT_SEEDS: &str = "0..18";

/// One seed in this many gives a grid kernel.
const GRID_PERIOD: u64 = 3;

const INTEGERS: [&str; 10] = ["i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];
const FLOATS: [&str; 2] = ["f32", "f64"];

/// A type, by its name.
type Type = &'static str;

fn main() {
    println!("cargo::rerun-if-env-changed=LANECAST_SEEDS");
    let seeds = env::var("LANECAST_SEEDS").unwrap_or(DEFAULT_SEEDS.into());
    let (start, end) = seeds.split_once("..").expect("LANECAST_SEEDS is START..END");
    let seeds = start.parse::<u64>().expect("a number")..end.parse().expect("a number");
    let (kernels, table): (String, String) = seeds.map(|seed| Generator::new(seed).module(seed)).unzip();
    let path = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("kernels.rs");
    fs::write(path, format!("{kernels}pub const CASES: &[Case] = &[\n{table}];\n"))
        .expect("cargo's folder is writable");
}

struct Generator {
    random: Rng,
    /// The types that this kernel mostly uses.
    palette: Vec<Type>,
    /// The mutable locals in scope.
    variables: Vec<(String, Type)>,
    /// The local arrays in scope, with their lengths.
    arrays: Vec<(String, Type, usize)>,
    /// The helpers so far: each takes a value and a `&mut` of one type, and returns that type.
    helpers: Vec<(String, Type)>,
    /// The jumps that may be made from here, each as a statement.
    jumps: Vec<String>,
    /// Whether the kernel's parameters and index are in scope.
    in_kernel: bool,
    is_grid: bool,
    /// Whether it may call the functions of warps.
    has_warps: bool,
    names: usize,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let scalars = [&INTEGERS[..], &FLOATS, &FLOATS, &["bool", "i32", "u32"]].concat();
        let mut palette: Vec<Type> = (0..random.usize(1..5)).map(|_| scalars[random.usize(..scalars.len())]).collect();
        palette.extend(VECTORS.get(random.usize(..2 * VECTORS.len())).map(|(vector, _)| *vector));
        let (variables, arrays, helpers, jumps) = Default::default();
        Self {
            random,
            palette,
            variables,
            arrays,
            helpers,
            jumps,
            in_kernel: false,
            is_grid: false,
            has_warps: false,
            names: 0,
        }
    }

    /// The kernel's module, and its entry in the table.
    fn module(mut self, seed: u64) -> (String, String) {
        let helpers: String = (0..self.random.u8(0..5).saturating_sub(2)).map(|_| self.helper()).collect();
        let names = "input, bytes, words, floats, quads, n, width, scale, out, wide, narrow";
        (self.in_kernel, self.is_grid) = (true, seed % GRID_PERIOD == GRID_PERIOD - 1);
        let (kernel, case) = if self.is_grid {
            self.has_warps = self.random.bool();
            let ((body, shape), has_warps) = (self.grid_body(), self.has_warps);
            (
                format!("grid_kernel!({has_warps}, |{names}, counts| {{\n{body}}});"),
                format!("grid_case!({seed}, seed_{seed}, {shape:?})"),
            )
        } else {
            (format!("kernel!(|{names}| {{\n{}}});", self.loop_body()), format!("case!({seed}, seed_{seed})"))
        };
        (format!("mod seed_{seed} {{\nuse super::*;\n{helpers}{kernel}\n}}\n"), format!("{case},\n"))
    }

    fn loop_body(&mut self) -> String {
        let head = match self.random.u8(0..3) {
            0 => "for (y, x) in parallel((0..n / width, 0..width)) {\nlet i = y * width + x;",
            _ => "for i in parallel(0..n) {\nlet x = i;",
        };
        self.jumps = vec!["continue 'lane".into()];
        let locals: String = (0..self.random.u8(1..4)).map(|_| self.declaration()).collect();
        let depth = self.random.u32(1..4);
        let body = self.statements(depth);
        let stores: String = self.variables.clone().iter().map(|(name, ty)| self.store(name, ty)).collect();
        format!("'lane: {head}\n{locals}{body}{stores}}}\n")
    }

    fn helper(&mut self) -> String {
        let (name, ty) = (self.name("helper"), self.ty());
        self.variables = vec![("value".into(), ty), ("(*place)".into(), ty)];
        self.jumps = vec![format!("return {}", self.expression(ty, 1))];
        let (body, result) = (self.statements(2), self.expression(ty, 2));
        (self.variables, self.arrays) = Default::default();
        self.helpers.push((name.clone(), ty));
        format!("#[device]\nfn {name}(mut value: {ty}, place: &mut {ty}) -> {ty} {{\n{body}{result}\n}}\n")
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn ty(&mut self) -> Type {
        self.pick(&self.palette.clone())
    }

    /// One of the palette's types that is among `wanted`, or else any that is.
    fn ty_among(&mut self, wanted: &[Type]) -> Type {
        let ty = self.ty();
        if wanted.contains(&ty) { ty } else { self.pick(wanted) }
    }

    fn variable(&mut self, ty: Type) -> Option<String> {
        let names = self.variables.iter().filter(|(_, other)| *other == ty).map(|(name, _)| name.clone());
        self.random.choice(names.collect::<Vec<_>>())
    }
}

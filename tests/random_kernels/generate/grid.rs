//! Random grid kernels: barriers under uniform control flow, shared memory, atomics and warps.
//!
//! None has a race, and no result depends on the order of atomics.

use crate::{FLOATS, Generator, INTEGERS, Type, lane_of};

/// The threads of a block: part of a warp, odd numbers, whole gangs, and two dimensions.
const SHAPES: [(usize, usize); 7] = [(8, 1), (3, 1), (37, 1), (64, 1), (100, 1), (16, 4), (5, 7)];

impl Generator {
    /// The body of a grid kernel, and the shape of its blocks.
    pub fn grid_body(&mut self) -> (String, (usize, usize)) {
        let shape @ (width, height) = self.pick(&SHAPES);
        let head = "let (x, threads, block) = (thread_idx().x, block_dim().x * block_dim().y, block_idx().x);\n\
             let own = thread_idx().y * block_dim().x + x;\nlet i = block * threads + own;\n\
             let bins = shared([const { AtomicU32::new(0) }; 12]);\n";
        let locals: String = (0..self.random.u8(1..4)).map(|_| self.declaration()).collect();
        let tile = |(name, ty): &(String, Type)| {
            format!("let mut tile_{name} = shared([{ty}::default(); {}]);\n", width * height)
        };
        let tiles: String = self.variables.iter().map(tile).collect();
        let phases = self.phases(2, &[]);
        let merge =
            "sync_threads();\nif own < 12 {\ncounts[12 + own].fetch_add(bins[own].load(Relaxed), Relaxed);\n}\n";
        self.jumps = vec!["return".into()];
        let tail = self.statements(1).replace("bins[", "counts[");
        let stores: String = self.variables.clone().iter().map(|(name, ty)| self.store(name, ty)).collect();
        (format!("{head}{locals}{tiles}{phases}{merge}{tail}{stores}"), shape)
    }

    /// Statements that every thread gets to. All may take one of `jumps` together.
    fn phases(&mut self, depth: u32, jumps: &[String]) -> String {
        (0..self.random.u8(1..4)).map(|_| self.phase(depth, jumps)).collect()
    }

    fn phase(&mut self, depth: u32, jumps: &[String]) -> String {
        let (variable, ty) = self.pick(&self.variables.clone());
        match self.random.u8(0..if depth == 0 { 7 } else { 12 }) {
            0..3 => {
                let label = self.name("'own");
                self.jumps = vec![format!("break {label}")];
                format!("{label}: {{\n{}}}\n", self.statements(1))
            }
            3 if !jumps.is_empty() => format!("if {} < 2 {{\n{};\n}}\n", self.uniform(), self.pick(jumps)),
            3..7 => {
                let step = self.random.u8(1..9);
                let sources = [
                    self.below("threads"),
                    format!("(own + {step}) % threads"),
                    "threads - 1 - own".into(),
                    "0".into(),
                ];
                let (source, value, condition) =
                    (self.pick(&sources), self.expression(ty, 1), self.expression("bool", 1));
                let write = format!("{{ let new = {value}; tile_{variable}[own] = new; }}");
                let write = if self.random.bool() { write } else { format!("if {condition} {write}") };
                format!("{write}\nsync_threads();\n{variable} = tile_{variable}[{source}];\nsync_threads();\n")
            }
            7 | 8 => {
                let (condition, [yes, no]) = (self.uniform(), [(); 2].map(|()| self.phases(depth - 1, jumps)));
                format!("if {condition} < 2 {{\n{yes}}} else {{\n{no}}}\n")
            }
            _ => {
                let (label, rounds) = (self.name("'together"), self.uniform());
                let jumps = [jumps, &[format!("break {label}"), format!("continue {label}")]].concat();
                format!("{label}: for _ in 0..{rounds} {{\n{}}}\n", self.phases(depth - 1, &jumps))
            }
        }
    }

    /// A `usize` below 4 that is the same in all of a block's threads.
    fn uniform(&mut self) -> String {
        let (variable, ty) = self.pick(&self.variables.clone());
        match self.random.u8(0..6) {
            0 => self.random.u8(0..4).to_string(),
            1 => format!("((block + {}) % 4)", self.random.u8(0..4)),
            2 if self.has_warps => format!("(sync_threads_count({}) % 4)", self.expression("bool", 1)),
            3 if INTEGERS.contains(&ty) => {
                format!("({{ let first = tile_{variable}[0]; sync_threads(); first as usize % 4 }})")
            }
            _ => format!("(words[block + {}] as usize % 4)", self.random.u8(0..4)),
        }
    }

    /// An update of an atomic. Each takes only one kind, so their order makes no difference.
    pub fn atomic_update(&mut self) -> String {
        let (atomics, kind) = (self.pick(&["counts", "bins"]), self.random.usize(0..4));
        let (at, value) = (if self.random.bool() { self.below(4) } else { "1".into() }, self.expression("u32", 1));
        let (first, update) = [
            (0, "fetch_add(value, Relaxed)"),
            (0, "fetch_update(Relaxed, Relaxed, |old| Some(old - value))"),
            (4, "fetch_max(value, Relaxed)"),
            (8, "fetch_xor(value, Relaxed)"),
        ][kind];
        format!("{{ let value = {value}; _ = {atomics}[{first} + {at}].{update}; }}\n")
    }

    pub fn warp_expression(&mut self, ty: Type, depth: u32) -> String {
        let value = self.expression(ty, depth);
        match self.random.u8(0..5) {
            0 if ty == "bool" => format!("{}({value})", self.pick(&["warp_any", "warp_all"])),
            0 if lane_of(ty).is_none() => format!("(warp_ballot({}) as {ty})", self.expression("bool", depth)),
            1 if INTEGERS.contains(&ty) || FLOATS.contains(&ty) => format!("warp_reduce({value}, |a, b| a - b)"),
            _ => {
                let shuffle = self.pick(&["warp_shuffle", "warp_shuffle_up", "warp_shuffle_down", "warp_shuffle_xor"]);
                format!("{shuffle}({value}, {})", self.below(9))
            }
        }
    }
}

//! Random statements. Each ends its own line.

use crate::{FLOATS, Generator, INTEGERS, Type, fields, lane_of};

impl Generator {
    pub fn declaration(&mut self) -> String {
        let (name, ty) = (self.name("v"), self.ty());
        let value = self.expression(ty, 1);
        self.variables.push((name.clone(), ty));
        format!("let mut {name}: {ty} = {value};\n")
    }

    /// Statements whose own locals end with them.
    pub fn statements(&mut self, depth: u32) -> String {
        let (variables, arrays) = (self.variables.len(), self.arrays.len());
        let text = (0..self.random.u8(1..4)).map(|_| self.statement(depth)).collect();
        self.variables.truncate(variables);
        self.arrays.truncate(arrays);
        text
    }

    /// Mixes `value` into one of the iteration's own outputs, so that no earlier store is lost.
    pub fn store(&mut self, value: &str, ty: Type) -> String {
        let slot = self.random.u8(0..3);
        match ty {
            _ if let Some(lane) = lane_of(ty) => {
                fields(ty).iter().map(|field| self.store(&format!("{value}.{field}"), lane)).collect()
            }
            "bool" => format!("out[i].flag ^= {value};\n"),
            "f32" | "f64" => format!("wide[i] = wide[i].rotate_left(7) ^ bits({value} as f64);\n"),
            "u8" | "i8" => format!("narrow[i] = narrow[i].rotate_left(1) ^ {value} as u8;\n"),
            "u16" | "i16" => format!("out[i].shorts[{slot}] ^= {value} as i16;\n"),
            _ if slot == 0 => format!("out[i].long += {value} as i64;\n"),
            _ => format!("wide[i] = wide[i].rotate_left(7) ^ {value} as u64;\n"),
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let (variable, ty) = self.pick(&self.variables.clone());
        let choice = self.random.u8(0..if depth == 0 { 13 } else { 26 });
        match choice {
            0 => self.declaration(),
            9..=12 if self.is_grid => self.atomic_update(),
            1 | 2 if self.in_kernel => {
                let (name, value) = (self.name("stored"), self.expression(ty, 2));
                format!("let {name} = {value};\n{}", self.store(&name, ty))
            }
            3 => {
                let (name, len, [first, rest]) = (self.name("array"), self.pick(&[2, 3, 8, 20]), self.several(ty, 1));
                self.arrays.push((name.clone(), ty, len));
                format!("let mut {name} = [{rest}; {len}];\n{name}[1] = {first};\n")
            }
            4 | 5 if let Some((array, ty, len)) = self.arrays.last().cloned() => {
                format!("{array}[{}] {};\n", self.below(len), self.update(ty))
            }
            6 if let Some(other) = self.variable(ty) => {
                format!("({variable}, {other}) = ({});\n", self.several::<2>(ty, 1).join(", "))
            }
            7 if let Some(other) = self.variable(ty).filter(|other| *other != variable) => {
                let (value, condition) = (self.expression(ty, 2), self.expression("bool", 2));
                format!(
                    "{{ let new = {value}; let chosen = if {condition} {{ &mut {variable} }} else {{ &mut {other} }}; *chosen = new; }}\n"
                )
            }
            8 => {
                let (condition, [first, second], update) =
                    (self.expression("bool", 1), self.several(ty, 1), self.update(ty));
                format!(
                    "{{ let (wanted, first, second) = ({condition}, {first}, {second}); \
                     let mut step = |given: {ty}| {{ {variable} {update}; {variable} = if wanted {{ given }} else {{ {variable} }}; }}; \
                     step(first); if !wanted {{ step(second); }} }}\n"
                )
            }
            _ if choice < 13 => format!("{variable} {};\n", self.update(ty)),
            13..17 => {
                format!("if {} {{\n{}}} else {{\n{}}}\n", self.expression("bool", 2), self.arm(depth), self.arm(depth))
            }
            17 | 18 => format!("if {} {{\n{}}}\n", self.expression("bool", 2), self.arm(depth)),
            19 => {
                let (name, condition, value) = (self.name("some"), self.expression("bool", 2), self.expression(ty, 1));
                let body = self.with_variable(&name, ty, |this| this.arm(depth));
                format!("if let Some(mut {name}) = (if {condition} {{ Some({value}) }} else {{ None }}) {{\n{body}}}\n")
            }
            20 => {
                let (label, result) = (self.name("'block"), self.expression(ty, 1));
                let jump = format!("break {label} {}", self.expression(ty, 1));
                let body = self.with_jumps(&[jump], |this| this.statements(depth - 1));
                format!("{variable} = {label}: {{\n{body}{result}\n}};\n")
            }
            _ => self.repetition(depth),
        }
    }

    /// What follows a place of type `ty` in an assignment.
    fn update(&mut self, ty: Type) -> String {
        let operators: &[&str] = match ty {
            "bool" => &["=", "^=", "|=", "&="],
            _ if FLOATS.contains(&ty) => &["=", "+=", "-=", "*="],
            _ if INTEGERS.contains(&ty) => &["=", "+=", "-=", "*=", "^="],
            // On a vector, `+=` borrows the place before the right side may assign to it.
            _ => &["="],
        };
        format!("{} {}", self.pick(operators), self.expression(ty, 3))
    }

    fn arm(&mut self, depth: u32) -> String {
        let statements = if self.random.u8(0..4) > 0 { self.statements(depth - 1) } else { String::new() };
        if statements.is_empty() || self.random.u8(0..5) == 0 {
            let innermost = self.jumps.len().saturating_sub(self.random.usize(1..5));
            return format!("{statements}{};\n", self.jumps[self.random.usize(innermost..self.jumps.len())]);
        }
        statements
    }

    fn repetition(&mut self, depth: u32) -> String {
        let (label, counter, ty) = (self.name("'repeat"), self.name("k"), self.ty_among(&INTEGERS));
        let rounds = if self.random.bool() { self.below(5) } else { self.random.u8(0..5).to_string() };
        let head = match self.random.u8(0..7) {
            6 => format!("{label}: for mut {counter} in {} {{", self.items(ty)),
            0 => format!("{label}: for mut {counter} in (0..{rounds} as {ty}).rev() {{"),
            1 => format!("{label}: for mut {counter} in (1..=2 * ({rounds} as {ty})).step_by(3) {{"),
            2 | 3 => format!("{label}: for mut {counter} in 0..{rounds} as {ty} {{"),
            _ => format!(
                "let mut left = {rounds} as {ty};\n{label}: while left > 0 && {} {{\nleft -= 1;\nlet mut {counter} = left;",
                self.expression("bool", 1)
            ),
        };
        let jumps = [format!("break {label}"), format!("continue {label}")];
        let body = self.with_variable(&counter, ty, |this| this.with_jumps(&jumps, |this| this.statements(depth - 1)));
        format!("{head}\n{body}}}\n")
    }

    fn with_variable(&mut self, name: &str, ty: Type, inside: impl FnOnce(&mut Self) -> String) -> String {
        self.variables.push((name.into(), ty));
        let text = inside(self);
        self.variables.pop();
        text
    }

    fn with_jumps(&mut self, jumps: &[String], inside: impl FnOnce(&mut Self) -> String) -> String {
        self.jumps.extend_from_slice(jumps);
        let text = inside(self);
        self.jumps.truncate(self.jumps.len() - jumps.len());
        text
    }
}

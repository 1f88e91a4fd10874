//! Random expressions of a given type. Each comes in brackets or needs none.

use crate::{FLOATS, Generator, INTEGERS, Type, fields, lane_of};

impl Generator {
    pub fn expression(&mut self, ty: Type, depth: u32) -> String {
        if depth == 0 || self.random.u8(0..7) == 0 {
            return self.leaf(ty);
        }
        let depth = depth - 1;
        match self.random.u8(0..24) {
            0 | 1 => {
                let (condition, [yes, no]) = (self.expression("bool", depth + 1), self.several(ty, depth));
                format!("(if {condition} {{ {yes} }} else {{ {no} }})")
            }
            // The order of evaluation shows only where an operand has an effect.
            2 if let Some(variable) = self.variable(ty) => {
                let [new, value] = self.several(ty, depth);
                format!("({{ {variable} = {new}; {value} }})")
            }
            3 if let Some((helper, _)) = self.helpers.iter().find(|(_, other)| *other == ty).cloned()
                && let Some(variable) = self.variable(ty) =>
            {
                format!("{helper}({}, &mut {variable})", self.expression(ty, depth))
            }
            4 => {
                let (on, guard, [a, b, c]) = (self.below(7), self.expression("bool", 1), self.several(ty, depth / 2));
                format!("(match {on} {{ 0 | 5 => {a}, 1..=3 if {guard} => {b}, _ => {c} }})")
            }
            20.. if self.has_warps => self.warp_expression(ty, depth),
            _ if ty == "bool" => self.condition(depth),
            _ if let Some(lane) = lane_of(ty) => self.vector(ty, lane, depth),
            9 if depth > 0 => self.consumed(ty),
            5..9 => self.cast(ty, depth),
            _ if FLOATS.contains(&ty) => self.float(ty, depth),
            _ => self.integer(ty, depth),
        }
    }

    pub fn several<const N: usize>(&mut self, ty: Type, depth: u32) -> [String; N] {
        std::array::from_fn(|_| self.expression(ty, depth))
    }

    /// A `usize` below `limit`.
    pub fn below(&mut self, limit: impl std::fmt::Display) -> String {
        let ty = self.ty_among(&INTEGERS);
        format!("({} as usize % {limit})", self.expression(ty, 1))
    }

    fn leaf(&mut self, ty: Type) -> String {
        let array = self.arrays.iter().rev().find(|(_, other, _)| *other == ty).cloned();
        match (self.random.u8(0..12), array) {
            (0..5, _) if let Some(variable) = self.variable(ty) => variable,
            (5 | 6, Some((array, _, len))) => format!("{array}[{}]", self.below(len)),
            (..10, _) if self.in_kernel => self.input(ty),
            _ => self.literal(ty),
        }
    }

    fn literal(&mut self, ty: Type) -> String {
        match (ty, self.random.u8(0..8)) {
            ("bool", _) => self.random.bool().to_string(),
            _ if let Some(lane) = lane_of(ty) => self.construct(ty, |this| this.literal(lane)),
            ("f32" | "f64", 0) => format!("{ty}::{}", self.pick(&["NAN", "INFINITY", "NEG_INFINITY", "MAX", "MIN"])),
            ("f32" | "f64", 1) => format!("({}{ty})", self.pick(&["0.0", "-0.0", "1.0", "2.0", "0.5", "3e9"])),
            ("f32" | "f64", _) => format!("({:?}{ty})", f64::from(self.random.i32(-3000..3000)) / 10.0),
            (_, 0) => format!("{ty}::{}", self.pick(&["MIN", "MAX"])),
            (_, 1) => format!("({}u64 as {ty})", self.random.u64(..)),
            (_, 2) if ty.starts_with('i') => format!("({}{ty})", self.random.i8(..0)),
            (_, 3) => format!("{}{ty}", 1 << self.random.u8(0..7)),
            _ => format!("{}{ty}", self.random.u8(0..10)),
        }
    }

    /// An index into an input, as loops over arrays, stencils and tables compute them.
    fn index(&mut self) -> String {
        let step = self.random.u8(1..5);
        match self.random.u16(0..300) {
            0 => format!("i + {step}"),
            1..20 => format!("i.saturating_sub({step})"),
            20..40 => format!("(i + {step}).min(n - 1)"),
            40..55 => format!("(i as i32 - {step}).clamp(0, n as i32 - 1) as usize"),
            55..70 => format!("if x + {step} < width {{ (i + {step}) % n }} else {{ i }}"),
            70..85 => "n - 1 - i".into(),
            85..100 => format!("i / {step}"),
            100..115 => "width % n".into(),
            115..140 => self.below("n"),
            _ => "i".into(),
        }
    }

    fn input(&mut self, ty: Type) -> String {
        let (index, field) = (self.index(), self.pick(fields("short4")));
        let source = match (ty, self.random.u8(0..12)) {
            ("bool", _) => return format!("input[{index}].flag"),
            ("short4", 0..8) => return format!("quads[{index}]"),
            _ if let Some(lane) = lane_of(ty) => {
                return self.construct(ty, |this| this.leaf(lane));
            }
            (_, 0) => self.pick(&["i", "x", "width", "scale"]).into(),
            (_, 1) => format!("quads[{index}].{field}"),
            ("f32", 2..9) => format!("floats[{index}]"),
            ("f32" | "f64", _) => format!("input[{index}].double"),
            ("u8" | "i8", 2..9) | (_, 2 | 3) => format!("bytes[{index}]"),
            (_, 4) => format!("input[{index}].shorts[{}]", self.random.u8(0..3)),
            ("u64" | "i64" | "usize" | "isize", _) => format!("input[{index}].long"),
            _ => format!("words[{index}]"),
        };
        format!("({source} as {ty})")
    }

    fn cast(&mut self, ty: Type, depth: u32) -> String {
        let from = if self.random.bool() { self.ty() } else { self.pick(&[&INTEGERS[..], &FLOATS].concat()) };
        let value = self.expression(from, depth);
        match lane_of(from) {
            Some(_) => format!("({value}.{} as {ty})", self.pick(fields(from))),
            None if from == "bool" => format!("({value} as u8 as {ty})"),
            None => format!("({value} as {ty})"),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        match self.random.u8(0..12) {
            0..3 => {
                let [a, b] = self.several("bool", depth);
                format!("({a} {} {b})", self.pick(&["&&", "||", "&&", "||", "&", "|", "^"]))
            }
            3 => format!("(!{})", self.expression("bool", depth)),
            4 if self.in_kernel => {
                format!("(x {} {})", self.pick(&["==", "<", ">="]), self.pick(&["0", "2", "width - 1", "n / 2"]))
            }
            _ => {
                let ty = Some(self.ty()).filter(|ty| lane_of(ty).is_none()).unwrap_or("i32");
                let [a, b] = self.several(ty, depth);
                format!("({a} {} {b})", self.pick(&["<", "<=", ">", ">=", "<", ">", "==", "!="]))
            }
        }
    }

    /// Seldom zero.
    pub fn divisor(&mut self, ty: Type, depth: u32) -> String {
        let value = self.expression(ty, depth / 2);
        if FLOATS.contains(&ty) || self.random.u8(0..40) == 0 {
            value
        } else {
            format!("({value} | {})", self.random.u8(1..8))
        }
    }

    fn float(&mut self, ty: Type, depth: u32) -> String {
        let a = self.expression(ty, depth);
        match self.random.u8(0..14) {
            0 => format!("(-{a})"),
            1..4 => {
                let method = self.pick(&[
                    "abs",
                    "sqrt",
                    "floor",
                    "ceil",
                    "trunc",
                    "round",
                    "round_ties_even",
                    "fract",
                    "signum",
                    "recip",
                ]);
                format!("{a}.{method}()")
            }
            // Either zero may be the least of two, and adding zero makes both the same.
            4 => format!("({a}.{}({}) + 0.0)", self.pick(&["min", "max"]), self.expression(ty, depth)),
            5 => format!("{a}.mul_add({})", self.several::<2>(ty, depth / 2).join(", ")),
            6 => format!("{a}.clamp(-7.5, 100.0)"),
            _ => format!(
                "({a} {} {})",
                self.pick(&["+", "-", "*", "+", "-", "*", "/", "/", "%"]),
                self.expression(ty, depth)
            ),
        }
    }

    fn integer(&mut self, ty: Type, depth: u32) -> String {
        let (a, is_signed) = (self.expression(ty, depth), ty.starts_with('i'));
        match self.random.u8(0..20) {
            0 => format!("({}{a})", if is_signed && self.random.bool() { "-" } else { "!" }),
            1 if is_signed => {
                format!("{a}.{}()", self.pick(&["wrapping_abs", "signum", "saturating_abs", "saturating_neg"]))
            }
            2 => format!("({a}.{}() as {ty})", self.pick(&["count_ones", "leading_zeros", "trailing_zeros"])),
            3 | 4 => {
                let amount = self.ty_among(&INTEGERS);
                format!("({a} {} {})", self.pick(&["<<", ">>"]), self.expression(amount, depth / 2))
            }
            5 => format!("{a}.{}({})", self.pick(&["rotate_left", "rotate_right"]), self.expression("u32", depth / 2)),
            6 | 7 => {
                let (operator, method) =
                    self.pick(&[("/", "wrapping_div"), ("%", "wrapping_rem"), ("%", "rem_euclid")]);
                let b = self.divisor(ty, depth);
                if self.random.bool() { format!("({a} {operator} {b})") } else { format!("{a}.{method}({b})") }
            }
            8 | 9 => {
                let method =
                    self.pick(&["min", "max", "saturating_add", "saturating_sub", "saturating_mul", "wrapping_mul"]);
                format!("{a}.{method}({})", self.expression(ty, depth))
            }
            10 => {
                let (method, [b, otherwise]) =
                    (self.pick(&["checked_add", "checked_sub", "checked_mul"]), self.several(ty, depth / 2));
                format!("{a}.{method}({b}).unwrap_or({otherwise})")
            }
            11 => format!("({a}.abs_diff({}) as {ty})", self.expression(ty, depth)),
            _ => format!(
                "({a} {} {})",
                self.pick(&["+", "-", "*", "+", "-", "*", "&", "|", "^"]),
                self.expression(ty, depth)
            ),
        }
    }
}

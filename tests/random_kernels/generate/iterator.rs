//! Random chains of iterators, consumed to give a scalar.

use crate::{FLOATS, Generator, Type};

impl Generator {
    /// Closures here use only their parameters, so that no borrow can clash with another.
    pub fn consumed(&mut self, ty: Type) -> String {
        let (items, otherwise) = (self.items(ty), self.expression(ty, 0));
        match self.random.u8(0..7) {
            0 => format!("{items}.sum::<{ty}>()"),
            1 => format!("({items}.count() as {ty})"),
            2 if !FLOATS.contains(&ty) => format!("{items}.{}().unwrap_or({otherwise})", self.pick(&["min", "max"])),
            3 => format!("{items}.{}.unwrap_or({otherwise})", self.pick(&["last()", "next()", "nth(2)"])),
            4 => format!(
                "{items}.position({}).map_or({otherwise}, |at| at as {ty})",
                self.closure(&["item"], ty, "bool")
            ),
            _ => format!("{items}.fold({otherwise}, {})", self.closure(&["total", "item"], ty, ty)),
        }
    }

    /// An iterator over values of `ty`.
    pub fn items(&mut self, ty: Type) -> String {
        let mut items = self.row(ty);
        for _ in 0..self.random.u8(0..3) {
            let test =
                |this: &mut Self| this.closure(&["item"], ty, "bool").replacen("|mut item: ", "|&(mut item): &", 1);
            items += &match self.random.u8(0..10) {
                0 => format!(".{}({})", self.pick(&["skip", "take"]), self.below(4)),
                1 => format!(".step_by(1 + {})", self.below(3)),
                2 | 3 => format!(".{}({})", self.pick(&["filter", "take_while", "skip_while"]), test(self)),
                4 => format!(".chain({})", self.row(ty)),
                5 => format!(".zip({}).map(|(a, b)| a - b)", self.row(ty)),
                6 => format!(".enumerate().map(|(at, item)| item * at as {ty})"),
                _ => format!(".map({})", self.closure(&["item"], ty, ty)),
            };
        }
        items
    }

    fn row(&mut self, ty: Type) -> String {
        let reversed = self.pick(&["", "", ".rev()"]);
        match self.random.u8(0..6) {
            0 => format!("[{}].into_iter(){reversed}", self.several::<3>(ty, 1).join(", ")),
            1 | 2 if self.in_kernel => {
                format!("words[i.saturating_sub(3)..=i].iter(){reversed}.map(|&word| word as {ty})")
            }
            3 if self.in_kernel => {
                let pieces = self.pick(&["windows", "chunks", "chunks_exact"]);
                format!("bytes[i..n.min(i + 5)].{pieces}(2){reversed}.map(|piece| piece[piece.len() - 1] as {ty})")
            }
            _ => format!("(0..{}){reversed}.map(|k| k as {ty})", self.below(6)),
        }
    }

    fn closure(&mut self, parameters: &[&str], ty: Type, result: Type) -> String {
        let own = parameters.iter().map(|&name| (name.into(), ty)).collect();
        let outer = (std::mem::replace(&mut self.variables, own), std::mem::take(&mut self.arrays));
        let body = self.expression(result, 1);
        (self.variables, self.arrays) = outer;
        format!("|{}| {body}", parameters.iter().map(|name| format!("mut {name}: {ty}")).collect::<Vec<_>>().join(", "))
    }
}

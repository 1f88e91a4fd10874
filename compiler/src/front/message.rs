//! Panics, and the values in format strings.

use super::syntax::{At, Expr, Format, Panic, Piece};
use super::value::{Place, Value};
use super::witness::{Type, Witness};
use super::{Evaluator, Flow};
use crate::ir::{self, FaultData, MessagePart, Render};

impl Evaluator<'_> {
    /// Evaluates the arguments, and gives their words, of which there may be `most`.
    pub(super) fn format(
        &mut self,
        at: &'static At,
        format: &'static Format,
        most: usize,
    ) -> Flow<(Vec<ir::Value>, Render)> {
        let Witness::Format(describe) = self.witness(format.text) else { panic!("a witness is not of a format") };
        let (described, mut words) = (describe(), Vec::new());
        self.locate(at);
        if described.arguments.words().len() > most {
            return self.refuse(format!("this can show at most {most} scalars; show fewer at a time"));
        }
        let mut types = &described.arguments;
        for argument in &format.arguments {
            let Type::Tuple(pair) = types else { panic!("a format's types are not pairs") };
            let (place, _) = self.place(argument).and_then(|place| self.referent(place))?;
            self.disassemble(&pair[0], &place, &mut words)?;
            types = &pair[1];
        }
        self.locate(at);
        Ok((words, described.text))
    }

    pub(super) fn panic(&mut self, at: &'static At, panic: &'static Panic) -> Flow<()> {
        let holds = match &panic.unless {
            Some(condition) => self.value(condition)?.leaf(),
            None => self.truth(false),
        };
        let assert = |this: &mut Self| {
            let mut shown = Vec::new();
            let message = panic.message.iter().map(|piece| this.piece(at, piece, &mut shown)).collect::<Flow<_>>()?;
            this.locate(at);
            this.assert_with(holds, message, &shown)
        };
        // Rust evaluates the arguments only if it panics. Where that cannot be seen, a plain check is cheaper.
        let mut arguments = panic.message.iter().flat_map(|piece| match piece {
            Piece::Text(_) | Piece::Quotation(_) => &[],
            Piece::Operand(operand) => std::slice::from_ref(operand),
            Piece::Format(format) => &format.arguments,
        });
        if arguments.all(|expr| matches!(expr, Expr::Local(_) | Expr::Literal(..) | Expr::Constant(..))) {
            return assert(self);
        }
        let arm = |this: &mut Self, passed| if passed { Ok(()) } else { assert(this) }.map(|()| Value::unit());
        self.branch(holds, arm).map(drop)
    }

    /// Adds the values that the piece shows to `shown`.
    fn piece(&mut self, at: &'static At, piece: &'static Piece, shown: &mut Vec<ir::Value>) -> Flow<MessagePart> {
        Ok(match piece {
            Piece::Text(text) => MessagePart::Text(text.clone()),
            Piece::Quotation(position) => MessagePart::Text(self.frame().instance.syntax.quotations[*position].into()),
            Piece::Operand(operand) => {
                let (place, _) = self.place(operand).and_then(|place| self.referent(place))?;
                let scalar = self.scalar_at(&place)?;
                shown.extend(scalar);
                scalar.map_or(MessagePart::Text("..".into()), |scalar| {
                    MessagePart::Argument(self.builder.ty(scalar).scalar)
                })
            }
            Piece::Format(format) => {
                let (words, render) = self.format(at, format, FaultData::MAX_SHOWN)?;
                shown.extend(&words);
                MessagePart::Formatted(words.iter().map(|&word| self.builder.ty(word).scalar).collect(), render)
            }
        })
    }

    /// What is at `place`, if it is a scalar.
    fn scalar_at(&mut self, place: &Place) -> Flow<Option<ir::Value>> {
        Ok(match place {
            _ if self.has_elements(place) => None,
            _ if let Value::Leaf(leaf) = self.read(place)? => {
                Some(leaf).filter(|&leaf| !self.builder.ty(leaf).is_vector())
            }
            _ => None,
        })
    }
}

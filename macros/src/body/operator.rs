//! Operators and indexing, whose callees depend on the types of their operands.

use super::expr::start;
use super::{Lowered, Walk, lowered};
use lanecast_syntax::{self as tree, Operator, UnaryOperator};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{spanned::Spanned, *};

/// An expression, with a witness of its type.
pub struct Operand {
    pub shadow: TokenStream,
    pub syntax: tree::Expr,
    pub witness: Ident,
}

/// How an operator takes an operand.
#[derive(Clone, Copy, PartialEq)]
pub enum Taken {
    ByValue,
    /// It may be unsized or assigned to, and no type is expected of it.
    InPlace,
}

/// A compound assignment has the `Operator` of its operation.
fn operator(op: &BinOp) -> Option<Operator> {
    Some(match op {
        BinOp::Add(_) | BinOp::AddAssign(_) => Operator::Add,
        BinOp::Sub(_) | BinOp::SubAssign(_) => Operator::Sub,
        BinOp::Mul(_) | BinOp::MulAssign(_) => Operator::Mul,
        BinOp::Div(_) | BinOp::DivAssign(_) => Operator::Div,
        BinOp::Rem(_) | BinOp::RemAssign(_) => Operator::Rem,
        BinOp::BitAnd(_) | BinOp::BitAndAssign(_) => Operator::BitAnd,
        BinOp::BitOr(_) | BinOp::BitOrAssign(_) => Operator::BitOr,
        BinOp::BitXor(_) | BinOp::BitXorAssign(_) => Operator::BitXor,
        BinOp::Shl(_) | BinOp::ShlAssign(_) => Operator::Shl,
        BinOp::Shr(_) | BinOp::ShrAssign(_) => Operator::Shr,
        BinOp::Eq(_) => Operator::Eq,
        BinOp::Ne(_) => Operator::Ne,
        BinOp::Lt(_) => Operator::Lt,
        BinOp::Le(_) => Operator::Le,
        BinOp::Gt(_) => Operator::Gt,
        BinOp::Ge(_) => Operator::Ge,
        _ => return None,
    })
}

impl Walk<'_> {
    pub fn operand(&mut self, expr: &Expr, taken: Taken) -> Operand {
        if let Some(literal) = self.literal(expr) {
            return literal;
        }
        let (Lowered { shadow, syntax }, witness) = (self.expr(expr), self.facts.witness(start(expr)));
        let shadow = match taken {
            Taken::ByValue => quote!(__k::tie(#witness, #shadow)),
            Taken::InPlace => quote!((*__k::place(#witness, &#shadow))),
        };
        Operand { shadow, syntax, witness }
    }

    pub fn unary(&mut self, ExprUnary { op, expr, .. }: &ExprUnary) -> Lowered {
        let (span, at) = (op.span(), self.at(op.span()));
        let (operator, name) = match op {
            UnOp::Neg(_) => (UnaryOperator::Neg, "Neg"),
            UnOp::Not(_) => (UnaryOperator::Not, "Not"),
            _ => {
                let (Lowered { shadow, syntax }, (witness, fact)) =
                    (self.expr(expr), self.facts.about("References", span));
                return lowered(
                    quote!((*__k::place(#witness, &#op #shadow))),
                    tree::Expr::Deref(at, syntax.into(), fact),
                );
            }
        };
        let Operand { shadow, syntax, witness } = self.operand(expr, Taken::InPlace);
        let callee = self.facts.operator(name, [&witness; 2], span);
        lowered(quote!((#op #shadow)), tree::Expr::Unary(at, operator, callee, syntax.into()))
    }

    pub fn binary(&mut self, ExprBinary { left, op, right, .. }: &ExprBinary) -> Lowered {
        let Some(operator) = operator(op) else {
            let (Lowered { shadow: left, syntax: a }, Lowered { shadow: right, syntax: b }) =
                (self.expr(left), self.expr(right));
            let node = if let BinOp::And(_) = op { tree::Expr::And } else { tree::Expr::Or };
            return lowered(quote!((#left #op #right)), node(a.into(), b.into()));
        };
        let is_assignment = !operator.is_comparison() && op.to_token_stream().to_string().ends_with('=');
        let (std_trait, taken) = match operator {
            Operator::Eq | Operator::Ne => ("PartialEq".into(), [Taken::InPlace; 2]),
            _ if operator.is_comparison() => ("PartialOrd".into(), [Taken::InPlace; 2]),
            _ if is_assignment => (format!("{operator:?}Assign"), [Taken::InPlace, Taken::ByValue]),
            _ => (format!("{operator:?}"), [Taken::ByValue; 2]),
        };
        let (at, left, right) = (self.at(start(left)), self.operand(left, taken[0]), self.operand(right, taken[1]));
        let ([a, b], [left_shadow, right_shadow]) = ([&left.witness, &right.witness], [left.shadow, right.shadow]);
        let callee = self.facts.operator(&std_trait, [a, b], op.span());
        let syntax = if is_assignment {
            let are_scalars = self.facts.add(quote!(__k::read::Scalars(#a, #b).fact()));
            let assignment =
                tree::CompoundAssign { operator, callee, are_scalars, to: left.syntax, value: right.syntax };
            tree::Expr::CompoundAssign(at, assignment.into())
        } else {
            tree::Expr::Binary(at, operator, callee, left.syntax.into(), right.syntax.into())
        };
        lowered(quote!((#left_shadow #op #right_shadow)), syntax)
    }

    pub fn subscript(&mut self, ExprIndex { expr, bracket_token, index, .. }: &ExprIndex) -> Lowered {
        let (at, base, index) =
            (self.at(start(expr)), self.operand(expr, Taken::InPlace), self.operand(index, Taken::ByValue));
        let callee = self.facts.operator("Subscript", [&base.witness, &index.witness], bracket_token.span.join());
        let (base_shadow, index_shadow) = (base.shadow, index.shadow);
        lowered(
            quote!(#base_shadow[#index_shadow]),
            tree::Expr::Index(at, callee, base.syntax.into(), index.syntax.into()),
        )
    }
}

//! Expressions: the dispatch on their kind, and literals, casts and aggregates.

use super::operator::Operand;
use super::{Lowered, Walk, lowered, member_name, optional, unzip};
use lanecast_syntax as tree;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{spanned::Spanned, *};

pub const NO_UNSAFE: &str = "a kernel cannot hold `unsafe` code; use indexing, whose checks the compiler removes";

pub const NO_ALLOCATION: &str = "a kernel cannot allocate; use an array, or pass the kernel a slice";

/// Where `expr` starts, which is where Rust says that it panicked.
pub fn start(expr: &Expr) -> Span {
    match expr {
        Expr::Binary(ExprBinary { left: first, .. })
        | Expr::Call(ExprCall { func: first, .. })
        | Expr::Cast(ExprCast { expr: first, .. })
        | Expr::Field(ExprField { base: first, .. })
        | Expr::Index(ExprIndex { expr: first, .. })
        | Expr::MethodCall(ExprMethodCall { receiver: first, .. }) => start(first),
        Expr::Paren(paren) => paren.paren_token.span.open(),
        Expr::Path(ExprPath { qself: None, path, .. }) if path.leading_colon.is_none() => path.segments[0].ident.span(),
        _ => expr.span(),
    }
}

/// The syntax of a literal, if kernels have its type.
pub fn literal(literal: &Lit, is_negated: bool) -> Option<tree::Literal> {
    let sign = if is_negated { "-" } else { "" };
    let float = |digits: &str| {
        // Each type rounds the digits once, as rustc does.
        let digits = format!("{sign}{digits}").replace("--", "");
        let (single, double) = (digits.parse::<f32>().ok()?.to_bits(), digits.parse::<f64>().ok()?.to_bits());
        Some(tree::Literal::Float(single, double))
    };
    let bits = match literal {
        Lit::Float(number) => return float(number.base10_digits()),
        Lit::Int(number) if number.suffix().starts_with('f') => return float(number.base10_digits()),
        Lit::Int(number) => number.base10_parse::<i128>().ok()? as u64,
        Lit::Byte(byte) => byte.value().into(),
        Lit::Bool(truth) => truth.value.into(),
        _ => return None,
    };
    Some(tree::Literal::Bits(if is_negated { bits.wrapping_neg() } else { bits }))
}

pub const NO_TEXT: &str = "a kernel has no strings or `char`s; use numbers, or bytes such as `b'a'`";

/// Whether a cast would decide the type of a literal in `expr`, which any wrapper in the shadow would prevent.
fn takes_type_from_cast(expr: &Expr) -> bool {
    match expr {
        Expr::Unary(ExprUnary { op: UnOp::Neg(_) | UnOp::Not(_), expr, .. }) | Expr::Paren(ExprParen { expr, .. }) => {
            takes_type_from_cast(expr)
        }
        Expr::Block(block) => {
            matches!(block.block.stmts.last(), Some(Stmt::Expr(tail, None)) if takes_type_from_cast(tail))
        }
        _ => matches!(expr, Expr::Lit(_)),
    }
}

/// Whether a cast to `ty` can only be a coercion.
fn is_coercion(ty: &Type) -> bool {
    matches!(crate::names::ungrouped(ty), Type::Reference(_) | Type::FnPtr(_))
}

impl Walk<'_> {
    pub fn expr(&mut self, expr: &Expr) -> Lowered {
        if let Some(Operand { shadow, syntax, .. }) = self.literal(expr) {
            return lowered(shadow, syntax);
        }
        match expr {
            Expr::Lit(ExprLit { lit: Lit::ByteStr(bytes), .. }) => self.constant(expr, bytes.span()),
            Expr::Lit(text) => self.refuse(text, NO_TEXT),
            Expr::Cast(cast) if is_coercion(&cast.ty) => self.explicit_coercion(cast),
            Expr::Cast(cast) if takes_type_from_cast(&cast.expr) => self.cast_of_literal(cast.clone()),
            Expr::Const(block) => self.constant(expr, block.const_token.span),
            Expr::Paren(ExprParen { expr, .. }) | Expr::Group(ExprGroup { expr, .. }) => self.expr(expr),
            Expr::Path(path) => self.path(path),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Macro(call) => self.macro_call(&call.mac),

            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Index(subscript) => self.subscript(subscript),
            Expr::Reference(reference) => self.borrow(reference),
            Expr::Cast(ExprCast { expr, as_token, ty, .. }) => {
                let Lowered { shadow, syntax } = self.expr(expr);
                let (witness, fact) = self.facts.about("Scalar", as_token.span);
                lowered(quote!(__k::tie(#witness, #shadow as #ty)), tree::Expr::Cast(syntax.into(), fact))
            }
            Expr::Assign(ExprAssign { left, eq_token, right, .. }) => {
                let (at, Lowered { shadow: to, syntax: a }, Lowered { shadow: value, syntax: b }) =
                    (self.at(eq_token.span), self.assignee(left), self.stored(right));
                lowered(quote!((#to #eq_token #value)), tree::Expr::Assign(at, a.into(), b.into()))
            }
            Expr::Field(ExprField { base, dot_token, member, .. }) => {
                let (at, Lowered { shadow, syntax }) = (self.at(dot_token.span), self.expr(base));
                lowered(quote!((#shadow.#member)), tree::Expr::Field(at, syntax.into(), member_name(member)))
            }

            Expr::Tuple(tuple) => {
                let (shadows, syntax) = unzip(tuple.elems.iter().map(|field| self.stored(field)));
                lowered(quote!((#(#shadows,)*)), tree::Expr::Tuple(syntax))
            }
            Expr::Array(array) => {
                let at = self.at(array.bracket_token.span.open());
                let (shadows, syntax) = unzip(array.elems.iter().map(|element| self.stored(element)));
                lowered(quote!([#(#shadows),*]), tree::Expr::Array(at, syntax))
            }
            Expr::Repeat(ExprRepeat { expr, semi_token, len, .. }) => self.repeat(expr, len, semi_token.span),
            Expr::Range(ExprRange { start, limits, end, .. }) => {
                let [(start, a), (end, b)] =
                    [start, end].map(|bound| optional(bound.as_ref().map(|bound| self.expr(bound))));
                let is_inclusive = matches!(limits, RangeLimits::Closed(_));
                lowered(
                    quote!((#start #limits #end)),
                    tree::Expr::Range(a.map(Box::new), b.map(Box::new), is_inclusive),
                )
            }

            Expr::Block(ExprBlock { label: None, block, .. }) => {
                let Lowered { shadow, syntax } = self.block(block);
                lowered(quote!((#shadow)), syntax)
            }
            Expr::Block(block) => self.labelled_block(block),
            Expr::If(branch) => self.if_else(branch),
            Expr::Match(branch) => self.match_arms(branch),
            Expr::Loop(repeat) => self.endless_loop(repeat),
            Expr::While(repeat) => self.while_loop(repeat),
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(jump) => self.break_out(jump),
            Expr::Continue(jump) => self.continue_loop(jump),
            Expr::Return(jump) => self.return_early(jump),
            Expr::Try(attempt) => self.question_mark(attempt),
            Expr::Closure(closure) => self.closure(closure),

            Expr::Unsafe(block) => self.refuse(block.unsafe_token, NO_UNSAFE),
            Expr::RawAddr(_) => self.refuse(expr, "a kernel has no raw pointers; use a reference"),
            Expr::Async(_) | Expr::Await(_) => self.refuse(expr, "a kernel cannot be `async`"),
            _ => self.refuse(expr, "a kernel cannot hold this kind of expression"),
        }
    }

    pub fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> (Vec<TokenStream>, Vec<tree::Expr>) {
        unzip(exprs.into_iter().map(|expr| self.expr(expr)))
    }

    /// Lowers `expr` if it is a scalar's literal, with or without a minus.
    pub fn literal(&mut self, expr: &Expr) -> Option<Operand> {
        let (digits, is_negated) = match expr {
            Expr::Lit(literal) => (&literal.lit, false),
            Expr::Unary(ExprUnary { op: UnOp::Neg(_), expr, .. }) if let Expr::Lit(literal) = &**expr => {
                (&literal.lit, true)
            }
            _ => return None,
        };
        let (value, (witness, fact)) = (literal(digits, is_negated)?, self.facts.about("Scalar", digits.span()));
        Some(Operand { shadow: quote!(__k::tie(#witness, #expr)), syntax: tree::Expr::Literal(value, fact), witness })
    }

    /// The host evaluates the literal and its cast together, so any statements around the literal must go first.
    fn cast_of_literal(&mut self, mut cast: ExprCast) -> Lowered {
        let (mut operand, span) = (&mut *cast.expr, cast.as_token.span);
        while let Expr::Unary(ExprUnary { expr, .. }) | Expr::Paren(ExprParen { expr, .. }) = operand {
            operand = expr;
        }
        let Expr::Block(block) = operand else { return self.constant(cast, span) };
        let mut block = block.clone();
        if block.label.is_some() {
            return self.refuse(cast, "give this block's value a type with `let` before casting it");
        }
        let Some(Stmt::Expr(tail, None)) = block.block.stmts.pop() else { unreachable!("it ends in a literal") };
        *operand = tail;
        block.block.stmts.push(Stmt::Expr(Expr::Cast(cast), None));
        self.expr(&Expr::Block(block))
    }

    /// An expression that the host evaluates when it compiles the kernel.
    pub fn constant(&mut self, expr: impl ToTokens, span: Span) -> Lowered {
        let (shadow, fact) = self.constant_fact(expr, span);
        lowered(shadow, tree::Expr::Constant(self.at(span), fact))
    }

    pub fn constant_fact(&mut self, expr: impl ToTokens, span: Span) -> (TokenStream, tree::Fact) {
        let (witness, fact) = self.facts.about("Constant", span);
        (quote_spanned!(span=> __k::constant(#witness, || #expr)), fact)
    }

    fn repeat(&mut self, element: &Expr, len: &Expr, span: Span) -> Lowered {
        let (Lowered { shadow, syntax }, (witness, fact)) = (self.expr(element), self.facts.about("Length", span));
        // An element that is a constant need not be `Copy`, but its shadow is no constant.
        let shadow = quote!(__k::tie(#witness, __k::repeat::<_, { #len }>(#shadow)));
        lowered(shadow, tree::Expr::Repeat(syntax.into(), fact))
    }

    /// The left of an `=`, which may take a tuple or an array apart.
    fn assignee(&mut self, expr: &Expr) -> Lowered {
        match expr {
            Expr::Paren(paren) => self.assignee(&paren.expr),
            Expr::Infer(_) => lowered(quote!(_), tree::Expr::Discard),
            Expr::Tuple(ExprTuple { elems, .. }) | Expr::Array(ExprArray { elems, .. }) => {
                let (shadows, syntax) = unzip(elems.iter().map(|part| self.assignee(part)));
                let shadow = if let Expr::Tuple(_) = expr { quote!((#(#shadows,)*)) } else { quote!([#(#shadows),*]) };
                lowered(shadow, tree::Expr::Tuple(syntax))
            }
            Expr::Call(_) | Expr::Struct(_) | Expr::Range(_) => {
                self.refuse(expr, "`=` in a kernel takes apart only whole tuples and arrays; use `let`")
            }
            _ => self.expr(expr),
        }
    }
}

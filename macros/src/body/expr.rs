//! Expressions: the dispatch on their kind, and literals, operators and aggregates.

use super::control::forms;
use super::{Lowered, Walk, lowered, member_name, optional, unzip};
use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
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
        _ => expr.span(),
    }
}

/// The syntax of a `Literal`, if kernels have its type.
pub fn literal(literal: &Lit, is_negated: bool) -> Option<TokenStream> {
    let sign = if is_negated { "-" } else { "" };
    let float = |digits: &str| {
        // Each type rounds the digits once, as rustc does.
        let digits = format!("{sign}{digits}").replace("--", "");
        let (single, double) = (digits.parse::<f32>().ok()?.to_bits(), digits.parse::<f64>().ok()?.to_bits());
        Some(quote!(Literal::Float(#single, #double)))
    };
    let bits = match literal {
        Lit::Float(number) => return float(number.base10_digits()),
        Lit::Int(number) if number.suffix().starts_with('f') => return float(number.base10_digits()),
        Lit::Int(number) => number.base10_parse::<i128>().ok()? as u64,
        Lit::Byte(byte) => byte.value().into(),
        Lit::Bool(truth) => truth.value.into(),
        _ => return None,
    };
    let bits = Literal::u64_unsuffixed(if is_negated { bits.wrapping_neg() } else { bits });
    Some(quote!(Literal::Bits(#bits)))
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

/// Whether a cast to `ty` can only be a coercion, which changes no value.
fn is_coercion(ty: &Type) -> bool {
    matches!(crate::names::ungrouped(ty), Type::Reference(_) | Type::FnPtr(_))
}

/// The `Operator`, and the name of its trait. A compound assignment has those of its operation.
fn operator(op: &BinOp) -> Option<(&'static str, &'static str)> {
    let arithmetic = match op {
        BinOp::Add(_) | BinOp::AddAssign(_) => "Add",
        BinOp::Sub(_) | BinOp::SubAssign(_) => "Sub",
        BinOp::Mul(_) | BinOp::MulAssign(_) => "Mul",
        BinOp::Div(_) | BinOp::DivAssign(_) => "Div",
        BinOp::Rem(_) | BinOp::RemAssign(_) => "Rem",
        BinOp::BitAnd(_) | BinOp::BitAndAssign(_) => "BitAnd",
        BinOp::BitOr(_) | BinOp::BitOrAssign(_) => "BitOr",
        BinOp::BitXor(_) | BinOp::BitXorAssign(_) => "BitXor",
        BinOp::Shl(_) | BinOp::ShlAssign(_) => "Shl",
        BinOp::Shr(_) | BinOp::ShrAssign(_) => "Shr",
        BinOp::Eq(_) => return Some(("Eq", "PartialEq")),
        BinOp::Ne(_) => return Some(("Ne", "PartialEq")),
        BinOp::Lt(_) => return Some(("Lt", "PartialOrd")),
        BinOp::Le(_) => return Some(("Le", "PartialOrd")),
        BinOp::Gt(_) => return Some(("Gt", "PartialOrd")),
        BinOp::Ge(_) => return Some(("Ge", "PartialOrd")),
        _ => return None,
    };
    Some((arithmetic, arithmetic))
}

impl Walk<'_> {
    pub fn expr(&mut self, expr: &Expr) -> Lowered {
        match expr {
            Expr::Lit(ExprLit { lit: Lit::ByteStr(bytes), .. }) => self.constant(expr, bytes.span()),
            Expr::Lit(ExprLit { lit, .. }) => self.literal(expr, lit, false),
            Expr::Unary(ExprUnary { op: UnOp::Neg(_), expr: inner, .. }) if let Expr::Lit(inner) = &**inner => {
                self.literal(expr, &inner.lit, true)
            }
            Expr::Cast(ExprCast { expr, ty, .. }) if is_coercion(ty) => {
                let Lowered { shadow, syntax } = self.expr(expr);
                lowered(quote!((#shadow as #ty)), quote!(Expr::Block(&[], &#syntax)))
            }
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
            Expr::Cast(ExprCast { expr, as_token, ty, .. }) => {
                let Lowered { shadow, syntax } = self.expr(expr);
                let (witness, fact) = self.witness("scalar", as_token.span);
                lowered(quote!(__k::tie(#witness, #shadow as #ty)), quote!(Expr::Cast(&#syntax, #fact)))
            }
            Expr::Assign(ExprAssign { left, eq_token, right, .. }) => {
                let at = self.at(eq_token.span);
                let ([to, value], [a, b]) = forms([self.assignee(left), self.expr(right)]);
                lowered(quote!((#to #eq_token #value)), quote!(Expr::Assign(#at, &#a, &#b)))
            }
            Expr::Reference(ExprReference { and_token, mutability, expr, .. }) => {
                let (Lowered { shadow, syntax }, is_mutable) = (self.expr(expr), mutability.is_some());
                let at = self.at(and_token.span);
                lowered(quote!((&#mutability #shadow)), quote!(Expr::Borrow(#at, &#syntax, #is_mutable)))
            }
            Expr::Field(ExprField { base, dot_token, member, .. }) => {
                let (at, Lowered { shadow, syntax }, name) =
                    (self.at(dot_token.span), self.expr(base), member_name(member));
                lowered(quote!((#shadow.#member)), quote!(Expr::Field(#at, &#syntax, #name)))
            }
            Expr::Index(ExprIndex { expr: base, bracket_token, index, .. }) => {
                let at = self.at(start(base));
                let ([base, index], [a, b]) = forms([self.expr(base), self.expr(index)]);
                let (witness, fact) = self.callee_witness("operator", Some("Subscript"), bracket_token.span.join());
                lowered(
                    quote!((*__k::left(#witness, &#base))[*__k::right(#witness, &#index)]),
                    quote!(Expr::Index(#at, #fact, &#a, &#b)),
                )
            }

            Expr::Tuple(tuple) => {
                let (shadows, syntax) = self.exprs(&tuple.elems);
                lowered(quote!((#(#shadows,)*)), quote!(Expr::Tuple(&[#(#syntax),*])))
            }
            Expr::Array(array) => {
                let (at, (shadows, syntax)) = (self.at(array.bracket_token.span.open()), self.exprs(&array.elems));
                lowered(quote!([#(#shadows),*]), quote!(Expr::Array(#at, &[#(#syntax),*])))
            }
            Expr::Repeat(ExprRepeat { expr, semi_token, len, .. }) => self.repeat(expr, len, semi_token.span),
            Expr::Range(ExprRange { start, limits, end, .. }) => {
                let [(start, a), (end, b)] = [start, end].map(|bound| {
                    let bound = bound.as_ref().map(|bound| self.expr(bound));
                    let (shadow, syntax) = bound.map(|Lowered { shadow, syntax }| (shadow, quote!(&#syntax))).unzip();
                    (shadow, optional(syntax))
                });
                let is_inclusive = matches!(limits, RangeLimits::Closed(_));
                lowered(quote!((#start #limits #end)), quote!(Expr::Range(#a, #b, #is_inclusive)))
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

    pub fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> (Vec<TokenStream>, Vec<TokenStream>) {
        unzip(exprs.into_iter().map(|expr| self.expr(expr)))
    }

    fn literal(&mut self, whole: &Expr, digits: &Lit, is_negated: bool) -> Lowered {
        let Some(value) = literal(digits, is_negated) else { return self.refuse(digits, NO_TEXT) };
        let (witness, fact) = self.witness("scalar", digits.span());
        lowered(quote!(__k::tie(#witness, #whole)), quote!(Expr::Literal(#value, #fact)))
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
        let at = self.at(span);
        lowered(shadow, quote!(Expr::Constant(#at, #fact)))
    }

    pub fn constant_fact(&mut self, expr: impl ToTokens, span: Span) -> (TokenStream, Literal) {
        let (witness, fact) = self.witness("constant", span);
        (quote_spanned!(span=> __k::constant(#witness, || #expr)), fact)
    }

    fn repeat(&mut self, element: &Expr, len: &Expr, span: Span) -> Lowered {
        let (Lowered { shadow, syntax }, (witness, fact)) = (self.expr(element), self.witness("length", span));
        // An element that is a constant need not be `Copy`, but its shadow is no constant.
        lowered(quote!(__k::tie(#witness, __k::repeat::<_, { #len }>(#shadow))), quote!(Expr::Repeat(&#syntax, #fact)))
    }

    fn unary(&mut self, ExprUnary { op, expr, .. }: &ExprUnary) -> Lowered {
        let (span, Lowered { shadow, syntax }) = (op.span(), self.expr(expr));
        let at = self.at(span);
        if let UnOp::Deref(_) = op {
            let (witness, fact) = self.witness("references", span);
            return lowered(quote!((*__k::place(#witness, &#op #shadow))), quote!(Expr::Deref(#at, &#syntax, #fact)));
        }
        let name = if let UnOp::Neg(_) = op { "Neg" } else { "Not" };
        let ((witness, fact), name) = (self.callee_witness("operator", Some(name), span), format_ident!("{name}"));
        lowered(
            quote!((#op *__k::only(#witness, &#shadow))),
            quote!(Expr::Unary(#at, UnaryOperator::#name, #fact, &#syntax)),
        )
    }

    fn binary(&mut self, ExprBinary { left, op, right, .. }: &ExprBinary) -> Lowered {
        let at = self.at(start(left));
        let ([left, right], [a, b]) = forms([self.expr(left), self.expr(right)]);
        let Some((name, std_trait)) = operator(op) else {
            let node = if let BinOp::And(_) = op { quote!(And) } else { quote!(Or) };
            return lowered(quote!((#left #op #right)), quote!(Expr::#node(&#a, &#b)));
        };
        let is_assignment = name == std_trait && op.to_token_stream().to_string().ends_with('=');
        let std_trait = if is_assignment { format!("{std_trait}Assign") } else { std_trait.into() };
        let (witness, callee) = self.callee_witness("operator", Some(&std_trait), op.span());
        let name = format_ident!("{name}");
        let syntax = if is_assignment {
            let are_scalars = self.fact(quote!(__k::read::Scalars(#witness).fact()));
            quote!(Expr::CompoundAssign(#at, &CompoundAssign {
                operator: Operator::#name, callee: #callee, are_scalars: #are_scalars, to: #a, value: #b,
            }))
        } else {
            quote!(Expr::Binary(#at, Operator::#name, #callee, &#a, &#b))
        };
        lowered(quote!((*__k::left(#witness, &#left) #op *__k::right(#witness, &#right))), syntax)
    }

    /// The left of an `=`, which may take a tuple or an array apart.
    fn assignee(&mut self, expr: &Expr) -> Lowered {
        match expr {
            Expr::Paren(paren) => self.assignee(&paren.expr),
            Expr::Infer(_) => lowered(quote!(_), quote!(Expr::Discard)),
            Expr::Tuple(ExprTuple { elems, .. }) | Expr::Array(ExprArray { elems, .. }) => {
                let (shadows, syntax) = unzip(elems.iter().map(|part| self.assignee(part)));
                let shadow = if let Expr::Tuple(_) = expr { quote!((#(#shadows,)*)) } else { quote!([#(#shadows),*]) };
                lowered(shadow, quote!(Expr::Tuple(&[#(#syntax),*])))
            }
            Expr::Call(_) | Expr::Struct(_) | Expr::Range(_) => {
                self.refuse(expr, "`=` in a kernel takes apart only whole tuples and arrays; use `let`")
            }
            _ => self.expr(expr),
        }
    }
}

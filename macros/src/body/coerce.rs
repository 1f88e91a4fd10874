//! The places where Rust may turn a reference into a trait object, which no syntax shows.
//!
//! Each gets a witness of the value's own type and one of the type that is expected. A coercion anywhere else goes unseen,
//! and the compiler refuses a call through its result.

use super::expr::start;
use super::{Lowered, Walk, lowered};
use lanecast_syntax as tree;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::*;

/// Whether `expr` has the same type whatever is expected of it, near enough that a witness can come between the two.
fn ignores_expectation(expr: &Expr) -> bool {
    match expr {
        Expr::Paren(ExprParen { expr, .. }) | Expr::Reference(ExprReference { expr, .. }) => ignores_expectation(expr),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Lit(_) | Expr::Struct(_) | Expr::MethodCall(_) => true,
        // The arguments of `Some` may be what is coerced.
        Expr::Call(call) => !matches!(&*call.func, Expr::Path(path) if super::path::last(&path.path) == "Some"),
        _ => false,
    }
}

impl Walk<'_> {
    /// An argument of a call, whose parameter may be a trait object although this function names none.
    pub fn argument(&mut self, expr: &Expr) -> Lowered {
        let may_be_reference = match expr {
            Expr::Path(path) => self.is_local(path),
            _ => matches!(expr, Expr::Field(_)),
        };
        let value = self.expr(expr);
        if may_be_reference { self.coerced(value, start(expr), None) } else { value }
    }

    pub fn arguments<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> (Vec<TokenStream>, Vec<tree::Expr>) {
        super::unzip(exprs.into_iter().map(|expr| self.argument(expr)))
    }

    /// A value that is stored or returned, which is likely to be coerced only in a function that names a trait object.
    pub fn stored(&mut self, expr: &Expr) -> Lowered {
        if self.names_object { self.argument(expr) } else { self.expr(expr) }
    }

    pub fn borrow(&mut self, ExprReference { and_token, mutability, expr, .. }: &ExprReference) -> Lowered {
        let (at, Lowered { shadow, syntax }) = (self.at(and_token.span), self.expr(expr));
        let reference =
            lowered(quote!((&#mutability #shadow)), tree::Expr::Borrow(at, syntax.into(), mutability.is_some()));
        if ignores_expectation(expr) { self.coerced(reference, and_token.span, None) } else { reference }
    }

    /// `value as ty`, where that can only be a coercion.
    pub fn explicit_coercion(&mut self, ExprCast { expr, as_token, ty, .. }: &ExprCast) -> Lowered {
        let Lowered { shadow, syntax } = self.expr(expr);
        // A block makes a value of a place.
        let syntax = tree::Expr::Block(Vec::new(), syntax.into());
        match ignores_expectation(expr) && matches!(crate::names::ungrouped(ty), Type::Reference(_)) {
            true => self.coerced(lowered(shadow, syntax), as_token.span, Some(quote!(#as_token #ty))),
            false => lowered(quote!((#shadow #as_token #ty)), syntax),
        }
    }

    fn coerced(&mut self, Lowered { shadow, syntax }: Lowered, span: Span, cast: Option<TokenStream>) -> Lowered {
        if self.context.is_library {
            return lowered(quote!((#shadow #cast)), syntax);
        }
        let (at, from, to) = (self.at(span), self.facts.witness(span), self.facts.witness(span));
        let fact = self.facts.add(quote_spanned!(span=> __k::Coercion(#from, #to).fact()));
        lowered(
            quote_spanned!(span=> __k::tie(#to, *__k::place(#from, &#shadow) #cast)),
            tree::Expr::Coerce(at, syntax.into(), fact),
        )
    }
}

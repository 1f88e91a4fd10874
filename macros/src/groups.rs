//! Keeps the grouping of a `macro_rules!` macro's `$e:expr`.
//!
//! rustc ignores the invisible brackets around one once a proc macro has passed them on, which would change what the
//! plain function means.

use quote::{ToTokens, quote};
use syn::{
    Expr, ExprParen, Item, Macro, Pat, Token,
    parse::ParseStream,
    punctuated::Punctuated,
    visit_mut::{self, VisitMut},
};

pub fn parenthesise(mut item: Item) -> Item {
    Parenthesise.visit_item_mut(&mut item);
    item
}

/// The arguments of a macro that takes a list of expressions.
pub fn arguments(call: &Macro) -> syn::Result<Punctuated<Expr, Token![,]>> {
    call.parse_body_with(Punctuated::parse_terminated)
}

/// The value, the pattern and any guard of a `matches!`.
pub fn match_arguments(call: &Macro) -> syn::Result<(Expr, Pat, Option<Expr>)> {
    call.parse_body_with(|input: ParseStream| {
        let (value, _, pattern) =
            (input.parse()?, input.parse::<Token![,]>()?, Pat::parse_multi_with_leading_vert(input)?);
        let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
        input.parse::<Option<Token![,]>>()?;
        Ok((value, pattern, guard))
    })
}

pub struct Parenthesise;

impl VisitMut for Parenthesise {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr {
            let inner = group.expr.clone();
            *expr = match *inner {
                Expr::Path(_) | Expr::Lit(_) => *inner,
                _ => Expr::Paren(ExprParen { attrs: Vec::new(), paren_token: Default::default(), expr: inner }),
            };
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        if call.path.segments.last().is_some_and(|name| name.ident == "matches")
            && let Ok((mut value, pattern, mut guard)) = match_arguments(call)
        {
            guard.iter_mut().chain([&mut value]).for_each(|expr| self.visit_expr_mut(expr));
            let guard = guard.iter();
            call.tokens = quote!(#value, #pattern #(if #guard)*);
        } else if let Ok(mut arguments) = arguments(call) {
            arguments.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            call.tokens = arguments.into_token_stream();
        }
    }
}

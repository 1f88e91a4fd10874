//! The macros that a body may call. No other can be described, because an attribute sees it unexpanded.

use super::control::unit;
use super::expr::NO_ALLOCATION;
use super::{Lowered, Walk, format, lowered, optional, path::last, unzip};
use crate::{groups, names};
use lanecast_syntax::{self as tree, Piece};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::*;

const OF_STD: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne matches panic todo \
    unimplemented unreachable print println eprint eprintln";

const UNKNOWN: &str = "a kernel can call only std's macros that print, assert or panic, and `matches!`; \
    make this a `#[device]` function, or have a macro write the whole kernel";

/// The pieces of a panic's message. Their shadows are statements.
type Message = Vec<Lowered<Piece>>;

fn text(text: &str) -> Lowered<Piece> {
    lowered(quote!(), Piece::Text(text.into()))
}

impl Walk<'_> {
    pub fn macro_call(&mut self, call: &Macro) -> Lowered {
        let name = last(&call.path);
        if names::of_std_macro(&call.path).is_some_and(|name| names::is_listed(OF_STD, name)) {
            if call.path.is_ident(name) && !self.macros.contains(name) {
                self.macros.push(name.clone());
            }
        } else if names::is_listed("vec format", name) {
            return self.refuse(&call.path, NO_ALLOCATION);
        } else if !(self.context.is_library && names::is_listed("primitive lanewise cast bitcast", name)) {
            return self.refuse(&call.path, UNKNOWN);
        }
        self.known_macro(call, &name.to_string()).unwrap_or_else(|error| {
            self.errors.extend(error.to_compile_error());
            Lowered::default()
        })
    }

    fn known_macro(&mut self, call: &Macro, name: &str) -> Result<Lowered> {
        let span = last(&call.path).span();
        if name == "matches" {
            let (value, pattern, guard) = groups::match_arguments(call)?;
            let guard = guard.iter();
            return Ok(
                self.expr(&parse_quote_spanned!(span=> match (#value) { #pattern #(if #guard)* => true, _ => false }))
            );
        }
        // A release build only type-checks it.
        if let Some(name) = name.strip_prefix("debug_") {
            return Ok(lowered(self.known_macro(call, name)?.shadow, unit()));
        }
        let arguments: Vec<Expr> = groups::arguments(call)?.into_iter().collect();
        Ok(match (name, &arguments[..]) {
            ("assert", [condition]) => {
                let quotation = lowered(quote!(), Piece::Quotation(self.quotations.len()));
                self.quotations.push(condition.to_token_stream());
                self.panic(span, Some(condition), |_| Ok(vec![text("assertion failed: "), quotation]))?
            }
            ("assert", [condition, message @ ..]) => {
                self.panic(span, Some(condition), |walk| walk.message("", message))?
            }
            ("assert_eq", [left, right, message @ ..]) => {
                self.assert_comparison(span, [left, right], quote_spanned!(span=> ==), message)?
            }
            ("assert_ne", [left, right, message @ ..]) => {
                self.assert_comparison(span, [left, right], quote_spanned!(span=> !=), message)?
            }
            ("panic" | "todo" | "unimplemented" | "unreachable", message) => {
                let summary = match name {
                    "todo" => "not yet implemented",
                    "unimplemented" => "not implemented",
                    "unreachable" => "internal error: entered unreachable code",
                    _ if message.is_empty() => "explicit panic",
                    _ => "",
                };
                self.panic(span, None, |walk| walk.message(summary, message))?
            }
            ("println" | "eprintln", []) => self.print(span, name, &LitStr::new("", span), &[]),
            ("print" | "println" | "eprint" | "eprintln", [template, arguments @ ..]) => {
                self.print(span, name, format::template(template)?, arguments)
            }
            ("primitive" | "lanewise", [primitive, operands @ ..]) => {
                let (shadows, operands) = self.exprs(operands);
                // A lane-wise operation's operands and result have one type. Any other result has the type that is needed.
                let shadow = match name {
                    "lanewise" => quote!(__k::alike([#(#shadows),*])),
                    _ => quote!(({ #(#shadows;)* __k::anything() })),
                };
                self.primitives.push(primitive.to_token_stream());
                lowered(shadow, tree::Expr::Primitive(self.primitives.len() - 1, operands))
            }
            ("cast" | "bitcast", [operand]) => {
                let node = if name == "cast" { tree::Expr::Cast } else { tree::Expr::Bitcast };
                let Lowered { shadow, syntax } = self.expr(operand);
                let (witness, fact) = self.facts.about("Scalar", span);
                lowered(quote!(({ #shadow; __k::instance(#witness) })), node(syntax.into(), fact))
            }
            _ => self.refuse(call, "the macro needs other arguments"),
        })
    }

    fn print(&mut self, span: Span, name: &str, template: &LitStr, arguments: &[Expr]) -> Lowered {
        let Lowered { shadow, syntax: format } = self.format(template, arguments);
        let print = tree::Print { is_error: name.starts_with('e'), ends_line: name.ends_with("ln"), format };
        lowered(quote!(({ #shadow })), tree::Expr::Print(self.at(span), print.into()))
    }

    fn assert_comparison(
        &mut self,
        span: Span,
        [a, b]: [&Expr; 2],
        op: TokenStream,
        message: &[Expr],
    ) -> Result<Lowered> {
        let [left, right] = ["left", "right"].map(|name| Ident::new(name, Span::mixed_site().located_at(span)));
        let message = |walk: &mut Self| {
            let mut message = walk.message(&format!("assertion `left {op} right` failed"), message)?;
            for (label, operand) in [("\n  left: ", &left), ("\n right: ", &right)] {
                message.extend([
                    text(label),
                    lowered(quote!(), Piece::Operand(walk.expr(&parse_quote!(#operand)).syntax)),
                ]);
            }
            Ok(message)
        };
        self.scoped(|walk| {
            let operands = walk.statement(&parse_quote_spanned!(span=> let (#left, #right) = (&(#a), &(#b));));
            let check = walk.panic(span, Some(&parse_quote_spanned!(span=> *#left #op *#right)), message)?;
            let (first, second) = (operands.shadow, check.shadow);
            Ok(lowered(
                quote!(({ #first #second })),
                tree::Expr::Block(Vec::from_iter(operands.syntax), check.syntax.into()),
            ))
        })
    }

    /// `summary`, and then the user's format string and arguments if there are any.
    fn message(&mut self, summary: &str, message: &[Expr]) -> Result<Message> {
        let [template, arguments @ ..] = message else { return Ok(vec![text(summary)]) };
        let (template, separator) = (format::template(template)?, if summary.is_empty() { "" } else { ": " });
        // Plain text spares rustc a closure.
        let rest = if template.value().contains(['{', '}']) {
            let Lowered { shadow, syntax } = self.format(template, arguments);
            lowered(shadow, Piece::Format(syntax))
        } else {
            text(&template.value())
        };
        Ok(vec![text(&format!("{summary}{separator}")), rest])
    }

    /// A panic unless `condition` holds.
    fn panic(
        &mut self,
        span: Span,
        condition: Option<&Expr>,
        message: impl FnOnce(&mut Self) -> Result<Message>,
    ) -> Result<Lowered> {
        let (at, (test, unless)) = (self.at(span), optional(condition.map(|test| self.expr(test))));
        let (shadows, message) = unzip(message(self)?);
        let failure = quote!({ #(#shadows)* loop {} });
        Ok(lowered(
            test.map_or(quote!((#failure)), |test| quote!((if #test {} else #failure))),
            tree::Expr::Panic(at, tree::Panic { unless, message }.into()),
        ))
    }
}

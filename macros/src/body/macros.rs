//! The macros that a body may call. No other can be described, because an attribute sees it unexpanded.

use super::control::unit;
use super::expr::NO_ALLOCATION;
use super::{Lowered, Walk, lowered, optional, path::last};
use crate::{groups, names};
use lanecast_syntax as tree;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::*;

const OF_STD: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne matches panic todo \
    unimplemented unreachable";

const UNKNOWN: &str = "a kernel can call only std's macros that assert or panic, and `matches!`; \
    make this a `#[device]` function, or have a macro write the whole kernel";

/// A panic's message: one argument between each two pieces of text.
#[derive(Default)]
struct Message {
    pieces: Vec<String>,
    /// Code whose text follows the first piece.
    quotation: Option<TokenStream>,
    arguments: Vec<Expr>,
    /// How many of the arguments are the user's, and so must be scalars.
    checked: usize,
}

impl Message {
    fn text(text: &str) -> Self {
        Self { pieces: vec![text.into()], ..Self::default() }
    }

    /// `summary`, and then the user's format string and arguments if there are any.
    fn parse(summary: &str, message: &[Expr]) -> Result<Self> {
        let separator = if summary.is_empty() || message.is_empty() { "" } else { ": " };
        let (pieces, arguments) = parse_message(&format!("{summary}{separator}"), message)?;
        Ok(Self { pieces, quotation: None, checked: arguments.len(), arguments })
    }

    fn show(&mut self, label: &str, argument: Expr) {
        self.pieces.last_mut().expect("a first piece").push_str(label);
        self.pieces.push(String::new());
        self.arguments.push(argument);
    }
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
                let quotation = Some(condition.to_token_stream());
                self.panic(span, Some(condition), Message { quotation, ..Message::text("assertion failed: ") })
            }
            ("assert", [condition, message @ ..]) => self.panic(span, Some(condition), Message::parse("", message)?),
            ("assert_eq", [left, right, message @ ..]) => {
                self.assert_comparison(span, [left, right], quote_spanned!(span=> ==), message)?
            }
            ("assert_ne", [left, right, message @ ..]) => {
                self.assert_comparison(span, [left, right], quote_spanned!(span=> !=), message)?
            }
            ("panic", []) => self.panic(span, None, Message::text("explicit panic")),
            ("panic", message) => self.panic(span, None, Message::parse("", message)?),
            ("todo", message) => self.panic(span, None, Message::parse("not yet implemented", message)?),
            ("unimplemented", message) => self.panic(span, None, Message::parse("not implemented", message)?),
            ("unreachable", message) => {
                self.panic(span, None, Message::parse("internal error: entered unreachable code", message)?)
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

    fn assert_comparison(
        &mut self,
        span: Span,
        [a, b]: [&Expr; 2],
        op: TokenStream,
        message: &[Expr],
    ) -> Result<Lowered> {
        let mut message = Message::parse(&format!("assertion `left {op} right` failed"), message)?;
        let [left, right] = ["left", "right"].map(|name| Ident::new(name, Span::mixed_site().located_at(span)));
        message.show("\n  left: ", parse_quote!(#left));
        message.show("\n right: ", parse_quote!(#right));
        Ok(self.scoped(|walk| {
            let operands = walk.statement(&parse_quote_spanned!(span=> let (#left, #right) = (&(#a), &(#b));));
            let check = walk.panic(span, Some(&parse_quote_spanned!(span=> *#left #op *#right)), message);
            let (first, second) = (operands.shadow, check.shadow);
            lowered(
                quote!(({ #first #second })),
                tree::Expr::Block(Vec::from_iter(operands.syntax), check.syntax.into()),
            )
        }))
    }

    /// A panic unless `condition` holds.
    fn panic(
        &mut self,
        span: Span,
        condition: Option<&Expr>,
        Message { pieces, quotation, arguments, checked }: Message,
    ) -> Lowered {
        let at = self.at(span);
        let ((test, unless), (shadows, arguments)) =
            (optional(condition.map(|test| self.expr(test))), self.exprs(&arguments));
        let quotation = quotation.map(|code| {
            self.quotations.push(code);
            self.quotations.len() - 1
        });
        let shadows = &shadows[..checked];
        let failure = quote!({ #(__k::printable(&#shadows);)* loop {} });
        lowered(
            test.map_or(quote!((#failure)), |test| quote!((if #test {} else #failure))),
            tree::Expr::Panic(at, tree::Panic { unless, pieces, quotation, arguments }.into()),
        )
    }
}

/// Splits a format string at its placeholders, and finds the expression for each.
fn parse_message(prefix: &str, message: &[Expr]) -> Result<(Vec<String>, Vec<Expr>)> {
    let (mut pieces, mut arguments) = (vec![prefix.to_string()], Vec::new());
    let [template, positional @ ..] = message else { return Ok((pieces, arguments)) };
    let unsupported =
        || Error::new_spanned(template, "a kernel's message can use only `{}` and `{name}`, with `:?` or not");
    let Expr::Lit(ExprLit { lit: Lit::Str(template), .. }) = template else { return Err(unsupported()) };
    let (text, mut positional) = (template.value(), positional.iter());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let is_brace = matches!(character, '{' | '}');
        if !is_brace || characters.next_if_eq(&character).is_some() {
            pieces.last_mut().expect("a first piece").push(character);
            continue;
        }
        let placeholder: String = characters.by_ref().take_while(|&character| character != '}').collect();
        let argument = match placeholder.trim_end_matches(":?") {
            "" => positional.next().cloned(),
            name => parse_str::<Ident>(name).ok().map(|mut name| {
                name.set_span(template.span());
                parse_quote!(#name)
            }),
        };
        arguments.push(argument.ok_or_else(unsupported)?);
        pieces.push(String::new());
    }
    if positional.next().is_some() { Err(unsupported()) } else { Ok((pieces, arguments)) }
}

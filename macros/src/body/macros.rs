//! The macros that a body may call. No other can be described, because an attribute sees it unexpanded.

use super::{Lowered, Walk, lowered, optional, path::last};
use crate::groups;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::*;

const UNKNOWN: &str = "a kernel can call only the macros `assert!`, `panic!` and `unreachable!`; \
    make this a `#[device]` function, or have a macro write the whole kernel";

impl Walk<'_> {
    pub fn macro_call(&mut self, call: &Macro) -> Lowered {
        let name = last(&call.path).to_string();
        let is_known = matches!(name.as_str(), "assert" | "panic" | "unreachable")
            || self.context.is_library && matches!(name.as_str(), "primitive" | "lanewise" | "cast" | "bitcast");
        let (true, Ok(arguments)) = (is_known, groups::arguments(call)) else {
            return self.refuse(&call.path, UNKNOWN);
        };
        let arguments: Vec<Expr> = arguments.into_iter().collect();
        match (name.as_str(), &arguments[..]) {
            ("assert", [condition]) => {
                let text = quote!(::core::concat!("assertion failed: ", ::core::stringify!(#condition)));
                self.panic(call, Some(condition), (vec![text], Vec::new()))
            }
            ("assert", [condition, message @ ..]) => self.formatted(call, Some(condition), "", message),
            ("panic", []) => self.panic(call, None, (vec![quote!("explicit panic")], Vec::new())),
            ("panic", message) => self.formatted(call, None, "", message),
            ("unreachable", message) => {
                let separator = if message.is_empty() { "" } else { ": " };
                self.formatted(call, None, &format!("internal error: entered unreachable code{separator}"), message)
            }
            ("primitive" | "lanewise", [primitive, operands @ ..]) => {
                let (shadows, operands) = self.exprs(operands);
                // A lane-wise operation's operands and result have one type. Any other result has the type that is needed.
                let shadow = match name.as_str() {
                    "lanewise" => quote!(__k::alike([#(#shadows),*])),
                    _ => quote!(({ #(#shadows;)* __k::anything() })),
                };
                lowered(shadow, quote!(Expr::Primitive({ use primitives::*; #primitive }, &[#(#operands),*])))
            }
            ("cast" | "bitcast", [operand]) => {
                let node = if name == "cast" { quote!(Cast) } else { quote!(Bitcast) };
                let Lowered { shadow, syntax } = self.expr(operand);
                let (witness, fact) = self.witness("scalar", last(&call.path).span());
                lowered(quote!(({ #shadow; __k::instance(#witness) })), quote!(Expr::#node(&#syntax, #fact)))
            }
            _ => self.refuse(call, "the macro needs other arguments"),
        }
    }

    fn formatted(&mut self, call: &Macro, condition: Option<&Expr>, prefix: &str, message: &[Expr]) -> Lowered {
        match parse_message(prefix, message) {
            Ok((pieces, arguments)) => {
                self.panic(call, condition, (pieces.iter().map(ToTokens::to_token_stream).collect(), arguments))
            }
            Err(error) => {
                self.errors.extend(error.to_compile_error());
                Lowered::default()
            }
        }
    }

    /// A panic unless `condition` holds, whose message has one argument between each two pieces of text.
    fn panic(&mut self, call: &Macro, condition: Option<&Expr>, message: (Vec<TokenStream>, Vec<Expr>)) -> Lowered {
        let at = self.at(last(&call.path).span());
        let (test, condition) = condition.map(|test| self.expr(test)).map(|test| (test.shadow, test.syntax)).unzip();
        let (pieces, (shadows, arguments), condition) = (message.0, self.exprs(&message.1), optional(condition));
        let failure = quote!({ #(__k::printable(&#shadows);)* loop {} });
        lowered(
            test.map_or(quote!((#failure)), |test| quote!((if #test {} else #failure))),
            quote!(Expr::Panic(#at, &Panic { unless: #condition, pieces: &[#(#pieces),*], arguments: &[#(#arguments),*] })),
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

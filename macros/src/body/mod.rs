//! One walk over a function's body, which gives both its syntax data and its shadow.
//!
//! The shadow must type-check just as the original does. It follows a `loop {}`, so it is not borrow-checked, and can
//! therefore pass any operand by reference to learn its type.

mod control;
mod expr;
mod macros;
mod path;
mod pattern;
mod scope;

use crate::{context::Context, hiding::Probes, names};
pub use expr::start;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use scope::Scopes;
pub use scope::local_name;
use syn::{ext::IdentExt, visit::Visit, *};

pub const NO_CFG: &str =
    "Lanecast cannot tell whether a `#[cfg]` holds here; put it on a whole function or type, or test a `const`";

pub fn parameter_witness(position: usize) -> Ident {
    format_ident!("__parameter{position}")
}

pub fn result_witness() -> Ident {
    format_ident!("__result")
}

pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

/// The names in a function that are spelt as locals and are none of its own, other than those that it calls.
pub fn free_names(context: &Context, signature: &Signature, block: &Block) -> Vec<Ident> {
    let (mut walk, patterns) = (Walk::new(context), signature.inputs.iter().map(parameter_pattern).collect::<Vec<_>>());
    walk.routine(&patterns, |walk| walk.block(block));
    walk.free_names
}

/// A block that gives the function's `Callee`, where the witnesses of its parameters and result are in scope.
pub fn describe(context: &Context, attributes: &[Attribute], signature: &Signature, block: &Block) -> TokenStream {
    let mut walk = Walk::new(context);
    walk.refuse_header(attributes, signature);
    Refusals(&mut walk).visit_signature(signature);
    Refusals(&mut walk).visit_block(block);

    let patterns: Vec<Pat> = signature.inputs.iter().map(parameter_pattern).collect();
    let (parameters, body) = walk.routine(&patterns, |walk| walk.block(block));
    let (at, support) = (walk.at(signature.ident.span()), &context.support);
    let Walk { witnesses, facts, files, errors, scopes, macros, probes, .. } = walk;
    if !errors.is_empty() {
        return quote!({ #errors #support::anything() });
    }
    let Lowered { shadow, syntax } = body;
    let (name, is_library, result) = (signature.ident.unraw().to_string(), context.is_library, result_witness());
    let arguments = (0..patterns.len()).map(parameter_witness);
    let receiver =
        if patterns.is_empty() { quote!(__k::Witness::<()>) } else { parameter_witness(0).into_token_stream() };
    let (late, check, names) = (late(), names::check_std_macros(support, &macros), scopes.finish());
    let probes = probes.declarations(support);
    quote!({
        #check
        use #support::{self as __k, extensions::*};
        #(let #witnesses = __k::Witness;)*
        let #late = 0;
        #probes
        __k::shadow(#result, || { loop {} #(let #parameters = __k::instance(#arguments);)* #shadow });
        __k::function(
            {
                use __k::syntax::*;
                const __SYNTAX: Function = Function {
                    name: #name, files: &[#(#files),*], at: #at, is_library: #is_library, #names, routine: #syntax,
                };
                &__SYNTAX
            },
            #receiver,
            [#(#facts),*],
        )
    })
}

/// An integer variable whose type nothing fixes. What waits for it cannot sway inference: see `Late`.
fn late() -> Ident {
    format_ident!("__late")
}

fn parameter_pattern(input: &FnArg) -> Pat {
    match input {
        FnArg::Typed(typed) => (*typed.pat).clone(),
        FnArg::Receiver(receiver) => {
            let mutability = receiver.mutability.filter(|_| !matches!(receiver.kind, ReceiverKind::Reference(..)));
            let ident = scope::local_name(&receiver.self_token.into());
            Pat::Ident(PatIdent { attrs: Vec::new(), by_ref: None, mutability, ident, subpat: None })
        }
    }
}

/// A piece of the body, in both forms. An expression's shadow binds as tightly as a name does.
#[derive(Default)]
struct Lowered {
    shadow: TokenStream,
    syntax: TokenStream,
}

fn lowered(shadow: TokenStream, syntax: TokenStream) -> Lowered {
    Lowered { shadow, syntax }
}

/// The shadows and the syntax of `items`, apart.
fn unzip(items: impl IntoIterator<Item = Lowered>) -> (Vec<TokenStream>, Vec<TokenStream>) {
    items.into_iter().map(|item| (item.shadow, item.syntax)).unzip()
}

fn optional(syntax: Option<TokenStream>) -> TokenStream {
    syntax.map_or(quote!(None), |syntax| quote!(Some(#syntax)))
}

fn number(number: usize) -> Literal {
    Literal::usize_unsuffixed(number)
}

struct Walk<'a> {
    context: &'a Context,
    scopes: Scopes,
    /// The loops and labelled blocks around this point, within the innermost function or closure.
    labels: Vec<control::OpenLabel>,
    label_count: usize,
    /// Whether the innermost function or closure has had a `return`.
    has_return: bool,
    witnesses: Vec<Ident>,
    /// The expression that reads each witness.
    facts: Vec<TokenStream>,
    /// Statements that tie the witnesses of patterns, to go where their bindings are in scope.
    notes: TokenStream,
    files: Vec<String>,
    /// The names that have been taken for std's macros.
    macros: Vec<Ident>,
    free_names: Vec<Ident>,
    errors: TokenStream,
    probes: Probes,
}

impl<'a> Walk<'a> {
    fn new(context: &'a Context) -> Self {
        let (scopes, labels, witnesses, facts, notes, files, errors, macros, free_names) = Default::default();
        Self {
            context,
            scopes,
            labels,
            label_count: 0,
            has_return: false,
            witnesses,
            facts,
            notes,
            files,
            errors,
            macros,
            free_names,
            probes: Probes::default(),
        }
    }

    fn refuse(&mut self, tokens: impl ToTokens, message: &str) -> Lowered {
        self.errors.extend(Error::new_spanned(tokens, message).to_compile_error());
        Lowered::default()
    }

    fn refuse_header(&mut self, attributes: &[Attribute], signature: &Signature) {
        for attribute in attributes {
            if !is_among(LINTS, attribute) && !is_among(OF_FUNCTIONS, attribute) {
                self.refuse(attribute, "this could change the function after Lanecast has read it; put it first");
            }
        }
        if let Some(keyword) = signature.asyncness {
            self.refuse(keyword, "a kernel cannot be `async`");
        }
        if let Safety::Unsafe(keyword) = signature.safety {
            self.refuse(keyword, expr::NO_UNSAFE);
        }
    }

    /// A new witness, and the number of the fact that the function `read::<reader>` makes of it.
    fn witness(&mut self, reader: &str, span: Span) -> (Ident, Literal) {
        let reader = Ident::new(reader, span);
        self.witness_read_by(span, |witness| quote_spanned!(span=> __k::read::#reader(#witness)))
    }

    /// A witness of a callee. Its reader has bounds that inference must not see, so it takes [`late`].
    fn callee_witness(&mut self, reader: &str, operator: Option<&str>, span: Span) -> (Ident, Literal) {
        let (reader, late) = (Ident::new(reader, span), late());
        let operator =
            operator.map(|name| Ident::new(name, span)).map(|name| quote_spanned!(span=> __k::operator::#name));
        // The braces have the user's span, so that is what rustc underlines.
        self.witness_read_by(span, |witness| quote_spanned!(span=> __k::read::#reader({ #late }, #witness, #operator)))
    }

    fn witness_read_by(&mut self, span: Span, read: impl FnOnce(&Ident) -> TokenStream) -> (Ident, Literal) {
        let witness = format_ident!("__witness{}", self.witnesses.len(), span = span);
        self.witnesses.push(witness.clone());
        let fact = self.fact(read(&witness));
        (witness, fact)
    }

    /// Adds the fact that the expression `read` gives.
    fn fact(&mut self, read: TokenStream) -> Literal {
        self.facts.push(read);
        number(self.facts.len() - 1)
    }

    /// The syntax of a place in the source.
    fn at(&mut self, span: Span) -> TokenStream {
        let (file, line, column) = (span.unwrap().file(), span.unwrap().line(), span.unwrap().column());
        let position = self.files.iter().position(|known| *known == file).unwrap_or_else(|| {
            self.files.push(file);
            self.files.len() - 1
        });
        let [file, line, column] = [position, line, column].map(number);
        quote!(At(#file, #line, #column))
    }

    /// Lowers a function or a closure. Gives the shadows of its parameters, and its `Routine`.
    fn routine<'p>(
        &mut self,
        parameters: impl IntoIterator<Item = &'p Pat>,
        body: impl FnOnce(&mut Self) -> Lowered,
    ) -> (Vec<TokenStream>, Lowered) {
        let outer = (std::mem::take(&mut self.labels), std::mem::take(&mut self.has_return));
        let (shadows, patterns, Lowered { shadow, syntax }) = self.scoped(|walk| {
            let (shadows, patterns) = unzip(parameters.into_iter().map(|pattern| walk.irrefutable(pattern)));
            (shadows, patterns, walk.after_notes(body))
        });
        let has_return = self.has_return;
        (self.labels, self.has_return) = outer;
        (
            shadows,
            lowered(shadow, quote!(Routine { parameters: &[#(#patterns),*], body: #syntax, has_return: #has_return })),
        )
    }

    /// Runs `inner`, and then forgets the names that it bound.
    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scopes.open();
        let result = inner(self);
        self.scopes.close(outer);
        result
    }

    /// Lowers `body` as a block that starts with the notes of the patterns just lowered.
    fn after_notes(&mut self, body: impl FnOnce(&mut Self) -> Lowered) -> Lowered {
        let notes = std::mem::take(&mut self.notes);
        let Lowered { shadow, syntax } = body(self);
        lowered(quote!({ #notes #shadow }), syntax)
    }
}

/// Attributes that leave the meaning of any code as it is.
const LINTS: &str = "allow expect warn deny forbid doc inline cold rustfmt clippy";

/// Those that leave the meaning of a function's body as it is.
const OF_FUNCTIONS: &str = "cfg cfg_attr must_use deprecated track_caller unsafe no_mangle export_name link_section";

fn is_among(list: &str, attribute: &Attribute) -> bool {
    attribute.path().segments.first().is_some_and(|segment| names::is_listed(list, &segment.ident))
}

/// Refuses each attribute that could change what a body means, and each type that no kernel can use.
struct Refusals<'w, 'a>(&'w mut Walk<'a>);

impl Visit<'_> for Refusals<'_, '_> {
    fn visit_attribute(&mut self, attribute: &Attribute) {
        if is_among("cfg cfg_attr", attribute) {
            self.0.refuse(attribute, NO_CFG);
        } else if !is_among(LINTS, attribute) {
            self.0.refuse(attribute, "only lint attributes can go inside a kernel");
        }
    }

    fn visit_type_trait_object(&mut self, object: &TypeTraitObject) {
        if !object.bounds.iter().any(names::is_call_bound) {
            self.0.refuse(
                object,
                "a kernel cannot call a trait's method through `dyn`; use an enum, or a type parameter",
            );
        }
    }

    /// An item goes into the shadow as it is, and rustc gives its attributes their meaning.
    fn visit_item(&mut self, _: &Item) {}
}

//! One walk over a function's body, which gives both its syntax data and its shadow.
//!
//! The shadow must type-check just as the original does. It follows a `loop {}`, so it is not borrow-checked, and can
//! therefore pass any operand by reference to learn its type.

mod coerce;
mod control;
mod expr;
mod facts;
mod format;
mod macros;
mod operator;
mod own_wgsl;
mod path;
mod pattern;
mod scope;

use crate::{context::Context, hiding::Probes, names};
pub use expr::start;
use facts::Facts;
use lanecast_syntax as tree;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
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
    Survey(&mut walk).visit_signature(signature);
    Survey(&mut walk).visit_block(block);

    let patterns: Vec<Pat> = signature.inputs.iter().map(parameter_pattern).collect();
    let (parameters, Lowered { shadow, syntax: routine }) = walk.routine(&patterns, |walk| walk.block(block));
    let wgsl = context.wgsl.as_ref().map(|text| walk.own_wgsl(text, signature));
    let (at, support) = (walk.at(signature.ident.span()), &context.support);
    let Walk { facts, files, errors, scopes, macros, quotations, primitives, probes, .. } = walk;
    if !errors.is_empty() {
        return quote!({ #errors #support::anything() });
    }
    let (name, is_library) = (signature.ident.unraw().to_string(), context.is_library);
    let ((bindings, mentions), (witnesses, facts)) = (scopes.finish(), facts.finish());
    let syntax =
        Literal::byte_string(&tree::Function { name, files, at, is_library, bindings, routine, wgsl }.encode());
    let (arguments, result) = ((0..patterns.len()).map(parameter_witness), result_witness());
    let receiver =
        if patterns.is_empty() { quote!(__k::Witness::<()>) } else { parameter_witness(0).into_token_stream() };
    let (check, probes) = (names::check_std_macros(support, &macros), probes.declarations(support));
    quote!({
        #check
        use #support::{self as __k, extensions::*};
        static __SOURCE: __k::Source = __k::Source::new(
            #syntax,
            #mentions,
            &[#(::core::stringify!(#quotations)),*],
            &[#({ use __k::primitives::*; #primitives }),*],
        );
        #witnesses
        #probes
        __k::shadow(#result, || { loop {} #(let #parameters = __k::instance(#arguments);)* #shadow });
        __k::function(&__SOURCE, #receiver, #facts)
    })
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
struct Lowered<Syntax = tree::Expr> {
    shadow: TokenStream,
    syntax: Syntax,
}

fn lowered<Syntax>(shadow: TokenStream, syntax: Syntax) -> Lowered<Syntax> {
    Lowered { shadow, syntax }
}

/// The shadows and the syntax of `items`, apart.
fn unzip<Syntax>(items: impl IntoIterator<Item = Lowered<Syntax>>) -> (Vec<TokenStream>, Vec<Syntax>) {
    items.into_iter().map(|item| (item.shadow, item.syntax)).unzip()
}

/// The shadow and the syntax of `item`, if there is one.
fn optional<Syntax>(item: Option<Lowered<Syntax>>) -> (Option<TokenStream>, Option<Syntax>) {
    item.map(|item| (item.shadow, item.syntax)).unzip()
}

struct Walk<'a> {
    context: &'a Context,
    scopes: Scopes,
    facts: Facts,
    /// The loops and labelled blocks around this point, within the innermost function or closure.
    labels: Vec<control::OpenLabel>,
    label_count: tree::Label,
    /// Whether the innermost function or closure has had a `return`.
    has_return: bool,
    /// Whether `dyn` is written anywhere in the function.
    names_object: bool,
    /// Statements that tie the witnesses of patterns, to go where their bindings are in scope.
    notes: TokenStream,
    files: Vec<String>,
    /// The conditions that messages quote.
    quotations: Vec<TokenStream>,
    primitives: Vec<TokenStream>,
    /// The names that have been taken for std's macros.
    macros: Vec<Ident>,
    free_names: Vec<Ident>,
    errors: TokenStream,
    probes: Probes,
}

impl<'a> Walk<'a> {
    fn new(context: &'a Context) -> Self {
        let (scopes, facts, labels, notes, files, quotations, primitives, macros, free_names, errors) =
            Default::default();
        Self {
            context,
            scopes,
            facts,
            labels,
            label_count: 0,
            has_return: false,
            names_object: false,
            notes,
            files,
            quotations,
            primitives,
            macros,
            free_names,
            probes: Probes::default(),
            errors,
        }
    }

    fn refuse<Syntax: Default>(&mut self, tokens: impl ToTokens, message: &str) -> Lowered<Syntax> {
        self.error(tokens, message);
        Lowered::default()
    }

    fn error(&mut self, tokens: impl ToTokens, message: &str) {
        self.errors.extend(Error::new_spanned(tokens, message).to_compile_error());
    }

    fn refuse_header(&mut self, attributes: &[Attribute], signature: &Signature) {
        for attribute in attributes {
            if !is_among(LINTS, attribute) && !is_among(OF_FUNCTIONS, attribute) {
                self.error(attribute, "this could change the function after Lanecast has read it; put it first");
            }
        }
        if let Some(keyword) = signature.asyncness {
            self.error(keyword, "a kernel cannot be `async`");
        }
        if let Safety::Unsafe(keyword) = signature.safety {
            self.error(keyword, expr::NO_UNSAFE);
        }
    }

    /// The syntax of a place in the source.
    fn at(&mut self, span: Span) -> tree::At {
        let (file, line, column) = (span.unwrap().file(), span.unwrap().line(), span.unwrap().column());
        let position = self.files.iter().position(|known| *known == file).unwrap_or_else(|| {
            self.files.push(file);
            self.files.len() - 1
        });
        tree::At(position as u8, line as u32, column as u32)
    }

    /// Lowers a function or a closure. Gives the shadows of its parameters too.
    fn routine<'p>(
        &mut self,
        parameters: impl IntoIterator<Item = &'p Pat>,
        body: impl FnOnce(&mut Self) -> Lowered,
    ) -> (Vec<TokenStream>, Lowered<tree::Routine>) {
        let outer = (std::mem::take(&mut self.labels), std::mem::take(&mut self.has_return));
        let (shadows, parameters, Lowered { shadow, syntax: body }) = self.scoped(|walk| {
            let (shadows, patterns) = unzip(parameters.into_iter().map(|pattern| walk.irrefutable(pattern)));
            (shadows, patterns, walk.after_notes(body))
        });
        let has_return = self.has_return;
        (self.labels, self.has_return) = outer;
        (shadows, lowered(shadow, tree::Routine { parameters, body, has_return }))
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

/// Refuses each attribute that could change what a body means, and looks for trait objects.
struct Survey<'w, 'a>(&'w mut Walk<'a>);

impl Visit<'_> for Survey<'_, '_> {
    fn visit_attribute(&mut self, attribute: &Attribute) {
        if is_among("cfg cfg_attr", attribute) {
            self.0.error(attribute, NO_CFG);
        } else if !is_among(LINTS, attribute) {
            self.0.error(attribute, "only lint attributes can go inside a kernel");
        }
    }

    fn visit_type_trait_object(&mut self, object: &TypeTraitObject) {
        self.0.names_object = true;
        if !object.bounds.iter().any(names::is_call_bound) {
            self.0.notes.extend(quote!(__k::require_object::<#object>();));
        }
    }

    /// An item goes into the shadow as it is, and rustc gives its attributes their meaning.
    fn visit_item(&mut self, _: &Item) {}
}

//! Probes, at each method call, the steps that Rust takes before it comes to the sibling.

use crate::{
    body,
    context::{Context, Methods},
    names,
};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{ext::IdentExt, *};

/// How many earlier steps with a reference `StepsBefore` lists.
const REFERENCE_STEPS: u32 = 7;

/// What a sibling's result says of how the method takes its receiver.
pub fn method_type(context: &Context, signature: &Signature) -> TokenStream {
    let Some(receiver) = signature.receiver() else { return quote!(()) };
    // A scalar's siblings are not on the scalar itself.
    let owner =
        context.self_type.as_ref().filter(|_| context.is_library).map_or(quote!(Self), ToTokens::to_token_stream);
    let ty = match &receiver.kind {
        ReceiverKind::Typed(_, ty) => quote!(#ty),
        ReceiverKind::Reference(_, lifetime, mutability) => quote!(&#lifetime #mutability #owner),
        _ => owner,
    };
    let support = &context.support;
    let kind = match context.methods {
        Methods::Inherent => quote!(Inherent),
        Methods::OfLibraryTrait => quote!(OfLibraryTrait),
        Methods::OfTrait => quote!(OfTrait),
    };
    quote!(#support::probe::#kind<#ty>)
}

/// The probes of one body.
#[derive(Default)]
pub struct Probes {
    names: Vec<Ident>,
    lookups: Vec<Ident>,
}

impl Probes {
    /// Gives the shadow that the method's sibling is called on, and the tokens that follow that call.
    pub fn route(
        &mut self,
        context: &Context,
        call: &ExprMethodCall,
        receiver: TokenStream,
    ) -> (TokenStream, TokenStream) {
        let (method, span) = (&call.method, call.method.span());
        let is_of_ord = !context.is_library && names::is_listed("min max clamp", method);
        let unless_ord = is_of_ord.then(|| quote_spanned!(span=> .unless_ord()));
        let routed = |receiver| match names::is_scalar_method(method) {
            true => quote_spanned!(span=> (*__k::Router(__k::witness_of(&#receiver)) #unless_ord .route())),
            false => receiver,
        };
        if context.is_library {
            return (routed(receiver), quote!());
        }
        let lookup = format_ident!("__lookup{}", self.lookups.len(), span = span);
        let receiver = routed(quote_spanned!(span=> (*__k::probe::receiver(#lookup, &#receiver))));
        let receiver = quote_spanned!(span=> (*__k::ObjectRouter(__k::witness_of(&#receiver)).route_object()));

        let name = super::name_argument(&method.unraw().to_string());
        // `Vec` repeats these methods of slices.
        let is_of_vec = names::is_listed("len is_empty", method);
        // Each probe spans the user's call, so that the paths which rustc suggests make sense.
        let first = body::start(&call.receiver);
        let last = call.receiver.to_token_stream().into_iter().last().map_or(span, |token| token.span());
        let (variable, end) = (Ident::new("__steps", first), call.paren_token.span.join());
        let steps = (1..=REFERENCE_STEPS).map(|index| Index { index, span: last }.into_token_stream());
        let steps = steps.chain([quote_spanned!(last=> 0 .step_if_sized())]);
        let steps = quote_spanned!(end=> #(#variable.#steps.#method()),*);
        let probes = quote_spanned! {span=>
            .probed(#lookup, {
                use __probes::MarkTheOtherMethodOrCallByPath as _;
                let #variable = __k::probe::steps::<#name, #is_of_vec, _, _, _, _>(#lookup, __probes::Nothing);
                (#steps, #variable.8.probe_for_inherent())
            })
        };
        if !self.names.iter().any(|known| known.unraw() == method.unraw()) {
            self.names.push(method.clone());
        }
        self.lookups.push(lookup);
        (receiver, probes)
    }

    /// What the probes need. Rustc finds another trait's method ambiguous with one, so their trait's name is advice.
    pub fn declarations(&self, support: &TokenStream) -> Option<TokenStream> {
        let Self { names, lookups } = self;
        (!lookups.is_empty()).then(|| quote! {
            #(let #lookups = __k::Witness;)*
            mod __probes {
                use #support::probe::Clear;
                pub trait MarkTheOtherMethodOrCallByPath: ::core::marker::Sized { #(fn #names(self) -> Clear { Clear })* }
                impl<T> MarkTheOtherMethodOrCallByPath for T {}
                pub struct Nothing;
                impl Nothing { #(pub fn #names(self) -> Clear { Clear })* }
            }
        })
    }
}

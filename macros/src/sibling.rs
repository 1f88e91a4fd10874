//! A function's sibling: the same signature, with a result whose type leads to the description of its body.

use crate::{
    body,
    context::{Context, hidden, respan},
    hiding,
    mirror::Strengthen,
    names,
};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{visit::Visit, visit_mut::VisitMut, *};

/// A free function's sibling lives in a type of the same name, so that `use` brings both.
pub fn twin(context: &Context, function: &ItemFn, more_members: TokenStream) -> TokenStream {
    let (visibility, name, hidden) = (&function.vis, &function.sig.ident, hidden());
    let signature = signature(context, &function.sig, format_ident!("in_kernel"));
    let body = body(context, &function.attrs, &function.sig, &function.block, quote!(self));
    quote! {
        #hidden #visibility enum #name {}
        #hidden impl #name {
            #visibility #signature #body
            #more_members
        }
    }
}

/// The sibling of a method, whose `self` has the type of the expression `receiver`. It starts with `check`.
pub fn method(
    context: &Context,
    method: &ImplItemFn,
    receiver: TokenStream,
    check: Option<TokenStream>,
) -> TokenStream {
    let ((attributes, signature), visibility) = (header(context, &method.attrs, &method.sig), &method.vis);
    let body = body(context, &method.attrs, &method.sig, &method.block, receiver);
    quote!(#attributes #visibility #signature { #check #body })
}

/// The attributes and signature of a method's sibling, which exists just when the method does.
pub fn header(context: &Context, attributes: &[Attribute], plain: &Signature) -> (TokenStream, Signature) {
    let (conditions, hidden) = (conditions(attributes), hidden());
    (quote!(#conditions #hidden), signature(context, plain, names::sibling(&plain.ident)))
}

/// The `#[cfg]`s among `attributes`.
pub fn conditions(attributes: &[Attribute]) -> TokenStream {
    attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).map(ToTokens::to_token_stream).collect()
}

fn signature(context: &Context, plain: &Signature, name: Ident) -> Signature {
    let mut signature = Signature { ident: name, constness: None, asyncness: None, abi: None, ..plain.clone() };
    signature.safety = Safety::Default;
    Strengthen(context).visit_signature_mut(&mut signature);
    for (position, input) in signature.inputs.iter_mut().enumerate() {
        if let FnArg::Typed(typed) = input {
            *typed.pat = Pat::Verbatim(body::parameter_witness(position).into_token_stream());
        }
    }
    let (support, result) = (&context.support, result_type(&signature));
    let is_opaque = matches!(&plain.output, ReturnType::Type(_, ty) if mentions_impl_trait(ty));
    let method = hiding::method_type(context, plain);
    let call = quote!(#support::Call<#result, impl #support::Body, #is_opaque, #method>);
    signature.output = ReturnType::Type(Default::default(), Box::new(Type::Verbatim(call)));
    signature
}

/// The sibling's block. It is never run: only the type of its closure matters.
pub fn body(
    context: &Context,
    attributes: &[Attribute],
    plain: &Signature,
    block: &Block,
    receiver: TokenStream,
) -> TokenStream {
    let (support, result) = (&context.support, body::result_witness());
    let witnesses = plain.inputs.iter().enumerate().map(|(position, input)| {
        let witness = body::parameter_witness(position);
        let argument = match input {
            // Only a `self` with the hygiene of the signature's can name it.
            FnArg::Receiver(declared) => respan(receiver.clone(), declared.self_token.span),
            FnArg::Typed(_) => witness.to_token_stream(),
        };
        quote!(let #witness = #support::witness_of(&#argument);)
    });
    let description = body::describe(context, attributes, plain, block);
    quote!({
        #(#witnesses)*
        #support::described(#support::Witness, move |#result| #description)
    })
}

/// The generic arguments that pass on a function's own.
pub fn turbofish(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(TypeParam { ident, .. }) | GenericParam::Const(ConstParam { ident, .. }) => Some(ident),
        GenericParam::Lifetime(_) => None,
    });
    quote!(::<#(#names),*>)
}

pub fn result_type(signature: &Signature) -> TokenStream {
    match &signature.output {
        ReturnType::Type(_, ty) => ty.to_token_stream(),
        ReturnType::Default => quote!(()),
    }
}

pub fn mentions_impl_trait(ty: &Type) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_type_impl_trait(&mut self, _: &TypeImplTrait) {
            self.0 = true;
        }
    }
    let mut search = Search(false);
    search.visit_type(ty);
    search.0
}

//! Checks a marked `impl` of a trait for an unmarked inherent method that hides one of the trait's.
//!
//! Only an `impl` knows the type, and only the trait knows all the methods, so the trait defines a macro of its own name
//! for each `impl` to call.

use crate::context::{Context, hidden};
use crate::{body, names, sibling};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::sync::atomic::{AtomicUsize, Ordering};
use syn::{spanned::Spanned, *};

/// The macro that checks each method of `definition` on `Self`.
pub fn define_check(definition: &ItemTrait) -> TokenStream {
    /// An exported macro's name must be unique in its crate.
    static DEFINED: AtomicUsize = AtomicUsize::new(0);
    let ItemTrait { vis, ident: name, items, .. } = definition;
    let unique = format_ident!("__lanecast_{name}_{}", DEFINED.fetch_add(1, Ordering::Relaxed));
    let checks = items.iter().filter_map(|member| match member {
        TraitItem::Fn(method) if !is_generic(&method.sig) && sibling::conditions(&method.attrs).is_empty() => {
            Some(check(&method.sig.ident, &quote!($path), &quote!($path)))
        }
        _ => None,
    });
    let (hidden, export) = (hidden(), matches!(vis, Visibility::Public(_)).then(|| quote!(#[macro_export])));
    quote! {
        #hidden #export macro_rules! #unique {
            ($path:path, $($support:tt)*) => {{ use $($support)*::hiding::*; #(#checks)* }};
        }
        #hidden #vis use #unique as #name;
    }
}

/// Checks the method `plain` of the trait at `path`, whose sibling is in the trait at `siblings`.
fn check(plain: &Ident, path: &TokenStream, siblings: &TokenStream) -> TokenStream {
    let sibling = names::sibling(plain);
    quote_spanned! {plain.span()=>
        Owner::<Self>::NEW.check((
            Functions(Self::#plain, <Self as #path>::#plain).compare(),
            Functions(Self::#sibling, <Self as #siblings>::#sibling).compare(),
        ));
    }
}

/// Checks each method of `Iterator`, at `path`, that can be named.
pub fn check_iterator(context: &Context, path: &Path) -> TokenStream {
    let (support, span) = (&context.support, path.span());
    let traits = [
        (quote!(Adapters), "by_ref enumerate fuse peekable skip step_by take"),
        (quote!(Consumers), "count last next nth"),
    ];
    let checks = traits.iter().flat_map(|(siblings, methods)| {
        methods.split(' ').map(move |method| check(&Ident::new(method, span), &quote!(#path), siblings))
    });
    quote!({ use #support::{Adapters, Consumers, hiding::*}; #(#checks)* })
}

/// Whether `Self::method` can be named only where its generic arguments are known.
fn is_generic(sig: &Signature) -> bool {
    sig.generics.params.len() > sig.generics.lifetimes().count()
        || sig.generics.where_clause.is_some()
        || sig
            .inputs
            .iter()
            .any(|input| matches!(input, FnArg::Typed(typed) if sibling::mentions_impl_trait(&typed.ty)))
}

/// Whether a user can give `item`'s type inherent methods.
fn can_have_own_methods(item: &ItemImpl) -> bool {
    let is_parameter = |name: &Ident| item.generics.type_params().any(|parameter| parameter.ident == *name);
    matches!(names::ungrouped(&item.self_ty), Type::Path(_))
        && !names::of_type(&item.self_ty).is_some_and(|name| names::is_scalar(name) || is_parameter(name))
}

/// The check of a generic method of a trait's `impl`, which goes in its sibling for the sake of the arguments there.
pub fn check_generic(context: &Context, item: &ItemImpl, sig: &Signature) -> Option<TokenStream> {
    let (path, _) =
        item.trait_.as_ref().filter(|_| !context.is_library && is_generic(sig) && can_have_own_methods(item))?;
    let (support, turbofish) = (&context.support, sibling::turbofish(&sig.generics));
    let arguments = sig.inputs.iter().enumerate().map(|(position, input)| match input {
        FnArg::Receiver(receiver) => receiver.self_token.to_token_stream(),
        FnArg::Typed(_) => body::parameter_witness(position).into_token_stream(),
    });
    let [plain, sibling] = [sig.ident.clone(), names::sibling(&sig.ident)].map(|name| {
        quote!(Functions(taking(Self::#name #turbofish, __arguments), taking(<Self as #path>::#name #turbofish, __arguments)).compare())
    });
    let check = quote_spanned!(sig.ident.span()=> Owner::<Self>::NEW.check((#plain, #sibling)));
    Some(quote!(if false {
        use #support::{hiding::*, instance, witness_of};
        let __arguments = witness_of(&(#(instance(witness_of(&#arguments)),)*));
        #check;
    }))
}

/// Calls the check of the trait at `path`, if `item`'s type is one that a user can give inherent methods.
pub fn call_check(context: &Context, item: &ItemImpl, path: &Path) -> Option<TokenStream> {
    if !can_have_own_methods(item) {
        return None;
    }
    let (mut check, support) = (path.clone(), &context.support);
    check.segments.last_mut()?.arguments = PathArguments::None;
    Some(quote!(#check!(#path, #support)))
}

//! Refuses an unmarked inherent method that hides a marked trait's.
//!
//! `value.method()` would call the inherent one, and its shadow would find the trait's sibling. Only an `impl` knows the
//! type, and only the trait knows all the methods, so the trait defines a macro of its own name for each `impl` to call.

use crate::context::{Context, hidden};
use crate::{names, sibling};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use std::sync::atomic::{AtomicUsize, Ordering};
use syn::{spanned::Spanned, *};

/// Methods of std's traits. A type may well have these too, and `Self::method` would then be ambiguous.
const OF_STD_TRAITS: &str = "add sub mul div rem neg not eq ne lt le gt ge cmp clone default from into";

/// The macro that checks each method of `definition` on `Self`.
pub fn define_check(definition: &ItemTrait) -> TokenStream {
    /// An exported macro's name must be unique in its crate.
    static DEFINED: AtomicUsize = AtomicUsize::new(0);
    let ItemTrait { vis, ident: name, items, .. } = definition;
    let unique = format_ident!("__lanecast_{name}_{}", DEFINED.fetch_add(1, Ordering::Relaxed));
    let checks = items.iter().filter_map(|member| match member {
        TraitItem::Fn(method) if can_be_named(method) => Some(check(&method.sig.ident, &quote!($path), &quote!($path))),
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

/// Whether `Self::method` is a whole expression, in every crate.
fn can_be_named(TraitItemFn { attrs, sig, .. }: &TraitItemFn) -> bool {
    let is_generic = sig.generics.params.len() > sig.generics.lifetimes().count()
        || sig.generics.where_clause.is_some()
        || sig
            .inputs
            .iter()
            .any(|input| matches!(input, FnArg::Typed(typed) if sibling::mentions_impl_trait(&typed.ty)));
    !is_generic && sibling::conditions(attrs).is_empty() && !names::is_listed(OF_STD_TRAITS, &sig.ident)
}

/// Calls the check of the trait at `path`, if `item`'s type is one that a user can give inherent methods.
pub fn call_check(context: &Context, item: &ItemImpl, path: &Path) -> Option<TokenStream> {
    let Type::Path(_) = names::ungrouped(&item.self_ty) else { return None };
    let is_parameter = |name: &Ident| item.generics.type_params().any(|parameter| parameter.ident == *name);
    if names::of_type(&item.self_ty).is_some_and(|name| names::is_scalar(name) || is_parameter(name)) {
        return None;
    }
    let (mut check, support) = (path.clone(), &context.support);
    check.segments.last_mut()?.arguments = PathArguments::None;
    Some(quote!(#check!(#path, #support)))
}

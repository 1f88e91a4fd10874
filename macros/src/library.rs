//! `#[library]`: the kernel standard library, which gives siblings to functions whose plain form is elsewhere.
//!
//! | On | It defines |
//! |---|---|
//! | a `fn` | the function's twin |
//! | an inherent `impl` | the methods' siblings; with `scalar`, those of std's methods on a scalar, in which `self` is the scalar even if it is declared `&self` |
//! | an `impl` of a mirrored trait | the mirror |
//! | an `impl` of any other trait | that trait, holding the siblings of methods of a std type |
//! | a `fn` or an inherent `impl`, with `plain` | the same, and the plain form too |
//! | a `trait`, or an `impl` of one with `own` | itself, with each method replaced by its sibling |
//! | a `struct` or an `enum` | itself, as a type that library code can make |
//! | a `trait`, with `public` | itself, with a sibling of each default method |
//! | a `trait`, with `declared` | the same, but each body is only the sibling's |
//! | a `struct`, with `vector` | what `#[device]` would, for a type that is one IR vector |
//! | a `struct` or an `enum`, with `std` | what `#[device]` would, for std's type that it repeats |
//! | an empty `impl`, with `std_has:` and names | that std's methods of those names take that type as `self` |

use crate::context::{Context, hidden};
use crate::{data, hiding, mirror::Strengthen, sibling, traits};
use proc_macro2::TokenStream;
use quote::quote;
use syn::*;

pub fn item(option: &str, item: Item) -> Result<TokenStream> {
    let context = &Context::library();
    match (option, item) {
        ("", Item::Fn(function)) => Ok(sibling::twin(context, &function, quote!())),
        ("", Item::Impl(item)) => match (&item.trait_, traits::mirror_impl(context, &item)?) {
            (_, Some(mirror)) => Ok(mirror),
            (Some((path, _)), None) => extension_trait(context, &item, path),
            (None, None) => traits::inherent_siblings(context, &item, &item.self_ty, quote!(self)),
        },
        ("plain", plain) => self::item("", plain.clone()).map(|siblings| quote!(#plain #siblings)),
        ("", Item::Trait(item)) => Ok(own_trait(context, item)),
        ("own", Item::Impl(item)) => Ok(own_impl(context, item)),
        ("", Item::Struct(item)) => Ok(data::describe_local(context, &item.into())),
        ("", Item::Enum(item)) => Ok(data::describe_local(context, &item.into())),
        ("scalar", Item::Impl(item)) => {
            let (support, scalar) = (&context.support, &item.self_ty);
            traits::inherent_siblings(
                &context.inside(scalar),
                &item,
                quote!(#support::ScalarMethods<#scalar>),
                quote!(self.0),
            )
        }
        ("public" | "declared", Item::Trait(item)) => Ok(public_trait(context, item, option == "public")),
        ("vector", Item::Struct(item)) => data::describe(context, item.into(), data::Representation::Vector),
        ("std", Item::Struct(item)) => Ok(data::describe_foreign(context, &item.into())),
        ("std", Item::Enum(item)) => Ok(data::describe_foreign(context, &item.into())),
        (_, Item::Impl(item)) if let Some(names) = option.strip_prefix("std_has") => {
            let (support, receiver, names) = (&context.support, &item.self_ty, names.trim_start_matches([' ', ':']));
            let receiver = quote!(#support::probe::OnlyUsers<#receiver>);
            Ok(hiding::declare(context, &item.generics, receiver, names.split_whitespace()))
        }
        (_, item) => Err(Error::new_spanned(item, "`#[library]` does not take this")),
    }
}

fn own_trait(context: &Context, mut item: ItemTrait) -> TokenStream {
    for member in &mut item.items {
        if let TraitItem::Fn(method) = member {
            *member = TraitItem::Verbatim(traits::trait_sibling(context, method));
        }
    }
    quote!(#item)
}

fn own_impl(context: &Context, mut item: ItemImpl) -> TokenStream {
    for member in &mut item.items {
        if let ImplItem::Fn(method) = member {
            *member = ImplItem::Verbatim(sibling::method(context, method, quote!(self), None));
        }
    }
    quote!(#item)
}

/// Only `lanecast` can implement such a trait, and no `impl` there changes what a method means.
fn public_trait(context: &Context, mut item: ItemTrait, keeps_defaults: bool) -> TokenStream {
    Strengthen(context).bounds(&mut item.supertraits);
    let mut siblings = Vec::new();
    for member in &mut item.items {
        if let TraitItem::Fn(method) = member
            && method.default.is_some()
        {
            siblings.push(TraitItem::Verbatim(traits::trait_sibling(context, method)));
            method.default.take_if(|_| !keeps_defaults);
        }
    }
    item.items.extend(siblings);
    quote!(#item)
}

fn extension_trait(context: &Context, item: &ItemImpl, path: &Path) -> Result<TokenStream> {
    let declarations = traits::methods(item)?.into_iter().map(|method| {
        let (attributes, mut signature) = sibling::header(context, &method.attrs, &method.sig);
        if let Some(receiver @ Receiver { kind: ReceiverKind::Value, .. }) = signature
            .inputs
            .first_mut()
            .and_then(|input| if let FnArg::Receiver(receiver) = input { Some(receiver) } else { None })
        {
            receiver.mutability = None;
            signature.generics.make_where_clause().predicates.push(parse_quote!(Self: Sized));
        }
        quote!(#attributes #signature;)
    });
    let (generics, siblings) = (traits::strengthened(context, item), traits::siblings(context, item, quote!(self))?);
    let (hidden, ty, where_clause) = (hidden(), &item.self_ty, &generics.where_clause);
    Ok(quote! {
        #hidden pub trait #path { #(#declarations)* }
        #hidden impl #generics #path for #ty #where_clause { #siblings }
    })
}

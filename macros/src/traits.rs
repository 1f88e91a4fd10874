//! `#[device]` on a `trait` or an `impl`: each method gains a sibling.

use crate::context::{Context, Methods, hidden};
use crate::mirror::{self, QualifyOutput, Strengthen};
use crate::{body, hiding, iterators, names, sibling};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{visit_mut::VisitMut, *};

/// Std's traits that have no mirror, so that an `impl` gets advice rather than errors about generated names.
const UNMIRRORED: &str = "Debug Deref DerefMut Display Drop Hash Into";

pub fn definition(context: &Context, mut item: ItemTrait) -> Result<TokenStream> {
    let (strengthen, support, hidden) = (Strengthen(context), &context.support, hidden());
    strengthen.bounds(&mut item.supertraits);
    let (mut added, check) = (Vec::new(), hiding::define_check(&item));
    for member in &mut item.items {
        match member {
            TraitItem::Fn(method) => added.push(trait_sibling(context, method)),
            TraitItem::Type(ty) => strengthen.bounds(&mut ty.bounds),
            TraitItem::Const(constant) if names::of_type(&constant.ty).is_some_and(|name| name == "Self") => {
                item.supertraits.push(parse_quote!(#support::Reflect));
            }
            TraitItem::Const(_) => {}
            _ => return Err(unexpanded(member)),
        }
    }
    // An unmarked impl could override a default method and not its sibling, so there must be none.
    added.push(quote!(#hidden fn this_impl_needs_the_device_attribute() where Self: Sized;));
    item.items.extend(added.into_iter().map(TraitItem::Verbatim));
    Ok(quote!(#item #check))
}

/// The sibling of a method in a trait's definition.
pub fn trait_sibling(context: &Context, method: &TraitItemFn) -> TokenStream {
    let (attributes, mut signature) = sibling::header(context, &method.attrs, &method.sig);
    // The trait stays usable as `dyn`.
    signature.generics.make_where_clause().predicates.push(parse_quote!(Self: Sized));
    let body = match &method.default {
        Some(block) => sibling::body(context, &method.attrs, &method.sig, block, quote!(self)),
        None => quote!(;),
    };
    quote!(#attributes #signature #body)
}

pub fn implementation(context: &Context, mut item: ItemImpl) -> Result<TokenStream> {
    let context = &context.inside(&item.self_ty);
    let Some((path, _)) = &item.trait_ else {
        let siblings = inherent_siblings(context, &item, &item.self_ty, quote!(self))?;
        return Ok(quote!(#item #siblings));
    };
    if path.segments.last().is_some_and(|marker| names::is_listed("Copy Eq", &marker.ident)) {
        return Ok(item.into_token_stream());
    }
    if let Some(added) = iterators::implementation(context, &item, path)? {
        return Ok(quote!(#item #added));
    }
    if let Some(mirror) = mirror_impl(context, &item)? {
        return Ok(quote!(#item #mirror));
    }
    if let Some(PathSegment { ident: name, .. }) = path.segments.last()
        && names::is_listed(UNMIRRORED, name)
    {
        let advice = format!("a kernel cannot call a `{name}` impl; remove `#[device]`, and give kernels a method");
        return Err(Error::new_spanned(path, advice));
    }
    let (siblings, hidden) = (siblings(context, &item, quote!(self))?, hidden());
    let check = hiding::call_check(context, &item, path);
    // The siblings share the impl's bounds, so the plain impl has the stronger ones too.
    Strengthen(context).visit_generics_mut(&mut item.generics);
    let added = quote!(#siblings #hidden fn this_impl_needs_the_device_attribute() { #check });
    item.items.push(ImplItem::Verbatim(added));
    Ok(item.into_token_stream())
}

/// An `impl` on `owner` with the siblings of `item`'s methods.
pub fn inherent_siblings(
    context: &Context,
    item: &ItemImpl,
    owner: impl ToTokens,
    receiver: TokenStream,
) -> Result<TokenStream> {
    let (generics, siblings, hidden) =
        (strengthened(context, item), siblings(&context.with(Methods::Inherent), item, receiver)?, hidden());
    let where_clause = &generics.where_clause;
    Ok(quote!(#hidden impl #generics #owner #where_clause { #siblings }))
}

pub fn siblings(context: &Context, item: &ItemImpl, receiver: TokenStream) -> Result<TokenStream> {
    let check = |method: &ImplItemFn| hiding::check_generic(context, item, &method.sig);
    Ok(methods(item)?
        .into_iter()
        .map(|method| sibling::method(context, method, receiver.clone(), check(method)))
        .collect())
}

/// The `impl` of the trait's mirror, if it has one.
pub fn mirror_impl(context: &Context, item: &ItemImpl) -> Result<Option<TokenStream>> {
    let Some((path, mirror)) = item.trait_.as_ref().and_then(|(path, _)| Some((path, mirror::of_impl(context, path)?)))
    else {
        return Ok(None);
    };
    let mut method = match methods(item)?[..] {
        [method] if sibling::conditions(&method.attrs).is_empty() => method.clone(),
        _ => {
            return Err(Error::new_spanned(
                path,
                "this `impl` must have just its one required method, with no `#[cfg]`",
            ));
        }
    };
    QualifyOutput(path).visit_impl_item_fn_mut(&mut method);
    let (support, hidden, ty, generics) = (&context.support, hidden(), &item.self_ty, strengthened(context, item));
    let witnesses = method.sig.inputs.iter().enumerate().map(|(position, input)| {
        let ty = match input {
            FnArg::Typed(PatType { ty, .. }) | FnArg::Receiver(Receiver { kind: ReceiverKind::Typed(_, ty), .. }) => {
                quote!(#ty)
            }
            FnArg::Receiver(Receiver { kind: ReceiverKind::Reference(_, _, mutability), .. }) => {
                quote!(&#mutability Self)
            }
            FnArg::Receiver(_) => quote!(Self),
        };
        let witness = body::parameter_witness(position);
        quote!(let #witness = #support::Witness::<#ty>;)
    });
    let (result, result_type) = (body::result_witness(), sibling::result_type(&method.sig));
    let (description, where_clause) =
        (body::describe(context, &method.attrs, &method.sig, &method.block), &generics.where_clause);
    // A user's own impls help to explain an error, and the library's do not.
    let unlisted = context.is_library.then(|| quote!(#[diagnostic::do_not_recommend]));
    let subscript = path.segments.last().filter(|last| last.ident == "Index").map(|last| {
        let (subscript, index) = (Ident::new("Subscript", last.ident.span()), mirror::right_operand(path));
        let subscript = mirror::mirror(context, path, &subscript);
        quote! {
            #hidden impl #generics #subscript for #ty #where_clause {
                fn callee() -> #support::Callee {
                    use #support::{NoMirror, NotCopy};
                    #support::Callee::Index(#support::Indexing {
                        shared: <Self as #mirror>::callee,
                        mutable: #support::MirrorOf::<Self, #support::operator::IndexMut, #index>::CALLEE,
                        is_element_copy: #support::Element::<<Self as #path>::Output>::is_copy(),
                    })
                }
            }
        }
    });
    Ok(Some(quote! {
        #subscript
        #unlisted
        #hidden impl #generics #mirror for #ty #where_clause {
            fn callee() -> #support::Callee {
                #(#witnesses)*
                let #result = #support::Witness::<#result_type>;
                #description
            }
        }
    }))
}

pub fn strengthened(context: &Context, item: &ItemImpl) -> Generics {
    let mut generics = item.generics.clone();
    Strengthen(context).visit_generics_mut(&mut generics);
    generics
}

pub fn methods(item: &ItemImpl) -> Result<Vec<&ImplItemFn>> {
    let methods = item.items.iter().filter_map(|member| match member {
        ImplItem::Fn(method) => Some(Ok(method)),
        ImplItem::Const(_) | ImplItem::Type(_) => None,
        _ => Some(Err(unexpanded(member))),
    });
    methods.collect()
}

fn unexpanded(member: impl ToTokens) -> Error {
    Error::new_spanned(member, "`#[device]` cannot see what a macro expands to; have the macro write the whole item")
}

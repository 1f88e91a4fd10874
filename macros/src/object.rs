//! What lets a kernel call a marked trait's methods through `dyn`.
//!
//! A sibling cannot be called on a trait object, so the object's type leads to a stand-in that has a sibling for each
//! method, and to the list of each implementor's methods. All of it names `dyn Trait`, which rustc refuses for a trait that
//! cannot be an object, so it is written only where the trait's own text shows that it can.

use crate::context::{Context, Methods, hidden};
use crate::{names, sibling};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{ext::IdentExt, visit_mut::VisitMut, *};

/// Std's traits that an object can have, and that have no method which a kernel can call.
const PLAIN_SUPERTRAITS: &str = "Any Debug Display RefUnwindSafe Send Sync Unpin UnwindSafe";

/// The support for `dyn` of the trait `item`. `is_promised` is the user's word that its supertraits allow that.
pub fn support(context: &Context, item: &ItemTrait, is_promised: bool) -> Option<TokenStream> {
    let supertraits: Vec<&Path> = item.supertraits.iter().filter_map(marked_supertrait).collect();
    let (mut methods, mut types) = (Vec::new(), Vec::new());
    let mut is_object = supertraits.is_empty() && !mentions_self(&item.generics, &[]);
    is_object &= !mentions_self(&item.generics.where_clause, &[]);
    for member in &item.items {
        match member {
            TraitItem::Type(ty) if ty.generics.params.is_empty() && ty.generics.where_clause.is_none() => {
                types.push(ty)
            }
            TraitItem::Fn(method) if needs_sized(&method.sig) => {}
            TraitItem::Fn(method) => methods.push(method),
            _ => is_object = false,
        }
    }
    let type_names: Vec<&Ident> = types.iter().map(|ty| &ty.ident).collect();
    is_object &= methods.iter().all(|method| can_be_dispatched(&method.sig, &type_names));
    is_object &= types.iter().all(|ty| !mentions_self(&ty.bounds, &[]));
    methods.retain(|method| method.sig.receiver().is_some_and(|it| matches!(it.kind, ReceiverKind::Reference(..))));
    (is_object || is_promised).then(|| expand(context, item, &supertraits, &types, &methods))
}

fn marked_supertrait(bound: &TypeParamBound) -> Option<&Path> {
    let TypeParamBound::Trait(TraitBound { path, .. }) = bound else { return None };
    (!names::is_listed(PLAIN_SUPERTRAITS, &path.segments.last()?.ident)).then_some(path)
}

fn needs_sized(sig: &Signature) -> bool {
    sig.generics.where_clause.iter().flat_map(|clause| &clause.predicates).any(|predicate| {
        matches!(predicate, WherePredicate::Type(PredicateType { bounded_ty, bounds, .. })
            if names::of_type(bounded_ty).is_some_and(|name| name == "Self")
                && bounds.iter().any(|bound| bound.to_token_stream().to_string() == "Sized"))
    })
}

fn can_be_dispatched(sig: &Signature, own_types: &[&Ident]) -> bool {
    let parameters =
        sig.inputs.iter().filter_map(|input| if let FnArg::Typed(it) = input { Some(&*it.ty) } else { None });
    let result = if let ReturnType::Type(_, ty) = &sig.output { Some(&**ty) } else { None };
    sig.receiver().is_some_and(|receiver| !matches!(receiver.kind, ReceiverKind::Typed(..)))
        && sig.asyncness.is_none()
        && sig.generics.where_clause.is_none()
        && sig.generics.params.len() == sig.generics.lifetimes().count()
        && parameters.chain(result).all(|ty| !sibling::mentions_impl_trait(ty) && !mentions_self(ty, own_types))
}

/// Whether `code` has a `Self` that is not followed by one of `own_types`, or a macro that could hide one.
fn mentions_self(code: &impl ToTokens, own_types: &[&Ident]) -> bool {
    let tokens: Vec<TokenTree> = code.to_token_stream().into_iter().collect();
    tokens.iter().enumerate().any(|(position, token)| match token {
        TokenTree::Group(group) => mentions_self(&group.stream(), own_types),
        TokenTree::Punct(mark) => mark.as_char() == '!',
        TokenTree::Ident(word) if word == "Self" => !matches!(&tokens[position + 1..],
            [TokenTree::Punct(colon), _, TokenTree::Ident(name), ..] if colon.as_char() == ':' && own_types.contains(&name)),
        _ => false,
    })
}

fn expand(
    context: &Context,
    item: &ItemTrait,
    supertraits: &[&Path],
    types: &[&TraitItemType],
    methods: &[&TraitItemFn],
) -> TokenStream {
    let (support, hidden, name) = (&context.support, hidden(), &item.ident);
    let (_, arguments, where_clause) = item.generics.split_for_impl();
    let own = item.generics.params.iter().map(|parameter| match parameter {
        GenericParam::Type(TypeParam { ident, bounds, .. }) => quote!(#ident: #bounds),
        GenericParam::Const(ConstParam { ident, ty, .. }) => quote!(const #ident: #ty),
        GenericParam::Lifetime(lifetime) => quote!(#lifetime),
    });
    let own = quote!(#(#own,)*);
    let given = item.generics.params.iter().map(|parameter| match parameter {
        GenericParam::Type(TypeParam { ident, .. }) | GenericParam::Const(ConstParam { ident, .. }) => quote!(#ident),
        GenericParam::Lifetime(LifetimeParam { lifetime, .. }) => quote!(#lifetime),
    });
    let (type_names, type_bounds): (Vec<_>, Vec<_>) = types.iter().map(|ty| (&ty.ident, &ty.bounds)).unzip();
    let chosen: Vec<Ident> = type_names.iter().map(|name| format_ident!("__{name}")).collect();
    let bound = quote!(#name<#(#given,)* #(#type_names = #chosen),*>);
    let (generics, object) = (quote!('__object, #own #(#chosen: #type_bounds,)*), quote!((dyn #bound + '__object)));

    let stand_ins = methods.iter().map(|method| stand_in(context, method));
    let entries = methods.iter().map(|TraitItemFn { attrs, sig, .. }| {
        let (conditions, sibling, text) = (sibling::conditions(attrs), names::sibling(&sig.ident), sig.ident.unraw().to_string());
        let anything = sig.inputs.iter().map(|_| quote!(#support::anything()));
        quote!(#conditions __methods.push((#text, #support::describe(|| <__T as #name #arguments>::#sibling(#(#anything),*))));)
    });
    let inherited = supertraits
        .iter()
        .rfold(quote!(__Rest), |rest, path| quote!(<dyn #path as #support::Object>::Methods<__Whole, #rest>));
    quote! {
        #hidden const _: () = {
            pub struct __Methods<__O: ?Sized, __Whole: ?Sized, __Rest>(#support::Witness<__O>, #support::Witness<__Whole>, __Rest);
            impl<__O: ?Sized, __Whole: ?Sized, __Rest> ::core::ops::Deref for __Methods<__O, __Whole, __Rest> {
                type Target = __Rest;
                fn deref(&self) -> &__Rest { &self.2 }
            }
            impl<#generics __Whole: ?Sized, __Rest> __Methods<#object, __Whole, __Rest> #where_clause { #(#stand_ins)* }
            impl<#generics> #support::Object for #object #where_clause {
                type Whole = Self;
                type Methods<__Whole: ?Sized, __Rest> = __Methods<Self, __Whole, #inherited>;
            }
            impl<#generics __T: #bound> #support::ObjectOf<__T> for #object #where_clause {
                fn methods() -> #support::Methods {
                    let mut __methods = #support::Methods::new();
                    #(#entries)*
                    #(__methods.extend(<dyn #supertraits as #support::ObjectOf<__T>>::methods());)*
                    __methods
                }
            }
        };
    }
}

/// A sibling with `method`'s signature, which describes a call through an object.
fn stand_in(context: &Context, method: &TraitItemFn) -> TokenStream {
    /// Replaces `Self` and `Self::Name` with the parameters that stand for them.
    struct Project;
    impl VisitMut for Project {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            visit_mut::visit_type_mut(self, ty);
            if names::of_type(ty).is_some_and(|name| name == "Self") {
                *ty = parse_quote!(__Whole);
            }
        }

        fn visit_type_path_mut(&mut self, ty: &mut TypePath) {
            visit_mut::visit_type_path_mut(self, ty);
            if let (None, [owner, name]) = (&ty.qself, &ty.path.segments.iter().collect::<Vec<_>>()[..])
                && owner.ident == "Self"
            {
                let chosen = format_ident!("__{}", name.ident);
                *ty = parse_quote!(#chosen);
            }
        }
    }
    let (attributes, mut signature) = sibling::header(&context.with(Methods::Inherent), &method.attrs, &method.sig);
    let ReturnType::Type(_, result) = &mut signature.output else { unreachable!("a sibling has a result") };
    **result = parse_quote!(#result);
    Project.visit_signature_mut(&mut signature);
    let (support, text) = (&context.support, method.sig.ident.unraw().to_string());
    let is_mutable =
        matches!(method.sig.receiver(), Some(Receiver { kind: ReceiverKind::Reference(_, _, Some(_)), .. }));
    quote! {
        #attributes pub #signature {
            #support::described(#support::Witness, |_| #support::Callee::Dispatched { name: #text, is_mutable: #is_mutable })
        }
    }
}

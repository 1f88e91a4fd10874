//! `#[device]` on an `impl` of one of std's iterator traits.

use crate::context::{Context, Methods, hidden};
use crate::mirror::{self, QualifyOutput};
use crate::{hiding, traits};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{visit_mut::VisitMut, *};

/// What goes beside `item`, if the trait at `path` is one of those.
pub fn implementation(context: &Context, item: &ItemImpl, path: &Path) -> Result<Option<TokenStream>> {
    let Some(last) = path.segments.last() else { return Ok(None) };
    let (iterator, support) = (Implementation { context, item, path }, &context.support);
    Ok(Some(match last.ident.to_string().as_str() {
        "Iterator" => iterator.iterator()?,
        "IntoIterator" => {
            let siblings = traits::siblings(&context.with(Methods::OfLibraryTrait), item, quote!(self))?;
            iterator.implement(quote!(#support::IntoIterate), siblings)
        }
        "Sum" | "Product" => {
            // Without its trait, the sibling has no check for a hidden method, which only a path could call.
            let sibling = traits::siblings(context, &ItemImpl { trait_: None, ..item.clone() }, quote!(self))?;
            iterator.implement(mirror::accumulation(context, path, &last.ident), sibling)
        }
        "DoubleEndedIterator" => iterator.optional("NextBack", item.items.clone())?,
        "ExactSizeIterator" => iterator.len()?,
        _ => return Ok(None),
    }))
}

struct Implementation<'a> {
    context: &'a Context,
    item: &'a ItemImpl,
    path: &'a Path,
}

impl Implementation<'_> {
    /// Lets the type have all the other methods of iterators.
    fn iterator(&self) -> Result<TokenStream> {
        let Self { context, item, path } = *self;
        let is_hint = |member: &ImplItem| matches!(member, ImplItem::Fn(method) if method.sig.ident == "size_hint");
        let (hint, items): (Vec<_>, _) = item.items.iter().cloned().partition(is_hint);
        let next = traits::mirror_impl(context, &ItemImpl { items, ..item.clone() })?;
        let hint = (!hint.is_empty()).then(|| self.optional("SizeHint", hint)).transpose()?;

        let (support, check) = (&context.support, hiding::check_iterator(context, path));
        let members = quote!(type Form = #support::custom::Custom<Self>; fn has_no_hidden_methods() #check);
        let form = self.implement(quote!(#support::Iterate), members);
        let lookups = ["NextBack", "Len", "SizeHint"].map(|method| {
            let method = self.marker(method);
            let callee = quote! {
                const CALLEE: ::core::option::Option<fn() -> #support::Callee> = {
                    use #support::NoMirror;
                    #support::MirrorOf::<Self, #support::operator::Iterator, #method>::CALLEE
                };
            };
            self.implement(quote!(#support::custom::MayDefine<#method>), callee)
        });
        Ok(quote!(#next #hint #form #(#lookups)*))
    }

    fn len(&self) -> Result<TokenStream> {
        if !self.item.items.is_empty() {
            return self.optional("Len", self.item.items.clone());
        }
        let (support, len) = (&self.context.support, self.marker("Len"));
        let callee = quote!(fn callee() -> #support::Callee { #support::custom::inherited_len::<Self>() });
        Ok(self.implement(quote!(#support::Mirror<#support::operator::Iterator, #len>), callee))
    }

    /// The mirror of the optional `method`, which is the only one of `items`.
    fn optional(&self, method: &str, items: Vec<ImplItem>) -> Result<TokenStream> {
        let (mut item, method) = (ItemImpl { items, ..self.item.clone() }, self.marker(method));
        QualifyOutput(&parse_quote!(::core::iter::Iterator)).visit_item_impl_mut(&mut item);
        if let Some((path, _)) = &mut item.trait_ {
            *path = parse_quote_spanned!(spanned::Spanned::span(path)=> Iterator<#method>);
        }
        Ok(traits::mirror_impl(self.context, &item)?.unwrap_or_default())
    }

    fn marker(&self, method: &str) -> TokenStream {
        let (support, method) = (&self.context.support, format_ident!("{method}"));
        quote!(#support::custom::#method)
    }

    /// An `impl` of `path` for the same type, with the same bounds.
    fn implement(&self, path: TokenStream, members: TokenStream) -> TokenStream {
        let (hidden, ty, generics) = (hidden(), &self.item.self_ty, traits::strengthened(self.context, self.item));
        let where_clause = &generics.where_clause;
        quote!(#hidden impl #generics #path for #ty #where_clause { #members })
    }
}

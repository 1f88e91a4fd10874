//! The mirrors of the std traits that a marked type derives. Each holds only if its fields' mirrors do.

use crate::data::{Description, Representation};
use crate::names;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{punctuated::Punctuated, *};

impl Description<'_> {
    pub fn derived_mirrors(&self, representation: Representation) -> TokenStream {
        let lists = self.item.attrs.iter().filter(|attribute| attribute.path().is_ident("derive"));
        let lists = lists.filter_map(|list| list.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated).ok());
        let paths: Vec<Path> = lists.flatten().collect();
        let derived: Vec<&Ident> = paths.iter().filter_map(names::of_std_macro).collect();
        // This is when the derive itself copies the whole.
        let is_copied = derived.iter().any(|name| *name == "Copy") && self.item.generics.type_params().count() == 0;
        // An `f16` is held as its bits, which do not compare as it does.
        let is_half = |field: &Field| names::of_type(&field.ty).is_some_and(|lane| lane == "f16");
        let is_builtin = representation == Representation::Vector && !self.variants[0].fields.iter().any(is_half);

        let support = &self.context.support;
        let (names, mirrors): (Vec<&Ident>, TokenStream) = derived
            .into_iter()
            .filter_map(|name| {
                let mirror = quote!(#support::Mirror<#support::operator::#name>);
                let (bounds, callee) = match name.to_string().as_str() {
                    "Clone" if is_copied => (Vec::new(), quote!(#support::copy_of::<Self>())),
                    "PartialEq" if is_builtin => (Vec::new(), quote!(#support::Callee::Builtin)),
                    "Clone" => self.fieldwise(&mirror, quote!(Clone)),
                    "PartialOrd" | "Ord" if !self.has_known_order() => return None,
                    "PartialEq" | "PartialOrd" | "Ord" => self.fieldwise(&mirror, quote!(Compare)),
                    "Default" => self.default(&mirror)?,
                    _ => return None,
                };
                Some((name, self.implement(mirror, bounds, quote!(fn callee() -> #support::Callee { #callee }))))
            })
            .unzip();
        let check = names::check_std_macros(support, names);
        quote!(#mirrors #check)
    }

    fn fieldwise(&self, mirror: &TokenStream, derived: TokenStream) -> (Vec<TokenStream>, TokenStream) {
        let (support, variants) =
            (&self.context.support, self.variants.iter().map(|variant| callees(variant.fields, mirror)));
        (
            self.every_field(mirror),
            quote!(#support::Callee::Derived(#support::Derived::#derived(::std::vec![#(#variants),*]))),
        )
    }

    fn default(&self, mirror: &TokenStream) -> Option<(Vec<TokenStream>, TokenStream)> {
        let is_default = |variant: &Variant| variant.attrs.iter().any(|attribute| attribute.path().is_ident("default"));
        let (position, bounds) = match &self.item.data {
            Data::Enum(data) => (data.variants.iter().position(is_default)?, Vec::new()),
            _ => (0, self.every_field(mirror)),
        };
        let (support, fields) = (&self.context.support, callees(self.variants[position].fields, mirror));
        let (adt, position) = (quote!(::core::option::Option::Some(<Self as #support::Marked>::ADT)), position as u32);
        Some((bounds, quote!(#support::Callee::Derived(#support::Derived::Default(#adt, #position, #fields)))))
    }

    /// Variants are ordered by their discriminants, which the compiler knows only as far as `as i64` would give them.
    fn has_known_order(&self) -> bool {
        let Data::Enum(data) = &self.item.data else { return true };
        let reprs = self.item.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
        let reprs: String = reprs.map(|attribute| attribute.to_token_stream().to_string()).collect();
        let fits = !["u64", "usize", "128"].iter().any(|wide| reprs.contains(wide));
        data.variants.iter().all(|variant| variant.discriminant.is_none())
            || fits && data.variants.iter().all(|variant| variant.fields.is_empty())
    }
}

fn callees(fields: &Fields, mirror: &TokenStream) -> TokenStream {
    let types = fields.iter().map(|field| &field.ty);
    quote!(::std::vec![#(<#types as #mirror>::callee),*])
}

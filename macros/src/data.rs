//! `#[device]` on a `struct` or an `enum`: its names, its layout, and how to pass it to and from a launch.
//!
//! Each impl holds only if the fields' types allow it. Its bounds are `for<>`, so that one that can never hold is no error.

use crate::{
    body,
    context::{Context, hidden},
    hiding,
};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{ext::IdentExt, *};

/// How a kernel holds a value of the type.
#[derive(Clone, Copy, PartialEq)]
pub enum Representation {
    Fields,
    Vector,
}

/// An enum's variant, or a whole struct.
pub struct Variant<'a> {
    name: &'a Ident,
    path: TokenStream,
    pub fields: &'a Fields,
}

pub struct Description<'a> {
    pub context: &'a Context,
    pub item: &'a DeriveInput,
    pub variants: Vec<Variant<'a>>,
    is_enum: bool,
}

pub fn describe(context: &Context, item: DeriveInput, representation: Representation) -> Result<TokenStream> {
    refuse_inexact(&item)?;
    let (description, hidden) = (Description::new(context, &item), hidden());
    let (impls, markers) = (description.impls(representation), description.no_hidden_code());
    let unmarked = hiding::declare_unmarked(context, &item);
    Ok(quote!(#item #hidden const _: () = { #impls #markers #unmarked };))
}

/// Describes another crate's type, of which `item` is a copy.
pub fn describe_foreign(context: &Context, item: &DeriveInput) -> TokenStream {
    let (impls, hidden) = (Description::new(context, item).impls(Representation::Fields), hidden());
    quote!(#hidden const _: () = { #impls };)
}

/// Describes a type that never crosses between the host and a kernel.
pub fn describe_local(context: &Context, item: &DeriveInput) -> TokenStream {
    let names = Description::new(context, item).names(Representation::Fields);
    quote!(#item #names)
}

fn refuse_inexact(item: &DeriveInput) -> Result<()> {
    struct Attributes(Result<()>);
    impl visit::Visit<'_> for Attributes {
        fn visit_attribute(&mut self, attribute: &Attribute) {
            if attribute.path().is_ident("cfg") {
                self.0 = Err(Error::new_spanned(attribute, body::NO_CFG));
            } else if !attribute.path().is_ident("doc")
                && ["repr", "packed"].iter().all(|word| attribute.to_token_stream().to_string().contains(word))
            {
                self.0 = Err(Error::new_spanned(attribute, "a kernel needs aligned fields; remove `packed`"));
            }
        }
    }
    let mut attributes = Attributes(Ok(()));
    visit::Visit::visit_derive_input(&mut attributes, item);
    attributes.0
}

impl<'a> Description<'a> {
    fn new(context: &'a Context, item: &'a DeriveInput) -> Self {
        let variants = match &item.data {
            Data::Enum(data) => {
                let variants = data.variants.iter().map(|variant| (&variant.ident, &variant.fields));
                variants.map(|(name, fields)| Variant { name, path: quote!(Self::#name), fields }).collect()
            }
            Data::Struct(data) => vec![Variant { name: &item.ident, path: quote!(Self), fields: &data.fields }],
            Data::Union(_) => unreachable!("the attribute takes no union"),
        };
        Self { context, item, variants, is_enum: matches!(item.data, Data::Enum(_)) }
    }

    fn impls(&self, representation: Representation) -> TokenStream {
        [
            self.names(representation),
            self.reflect(),
            self.returned(),
            self.device_type(),
            self.derived_mirrors(representation),
        ]
        .into_iter()
        .collect()
    }

    /// `impl path for Self`, if `bounds` hold.
    pub fn implement(&self, path: TokenStream, bounds: Vec<TokenStream>, members: TokenStream) -> TokenStream {
        let (name, (generics, arguments, own_bounds)) = (&self.item.ident, self.item.generics.split_for_impl());
        let own_bounds = own_bounds.iter().flat_map(|clause| &clause.predicates);
        let keyword = Token![impl](name.span());
        quote! {
            #[diagnostic::do_not_recommend]
            #keyword #generics #path for #name #arguments where #(#own_bounds,)* #(for<'__any> #bounds,)* { #members }
        }
    }

    pub fn every_field(&self, bound: &TokenStream) -> Vec<TokenStream> {
        let fields = self.variants.iter().flat_map(|variant| variant.fields);
        fields.map(|Field { ty, .. }| quote!(#ty: #bound)).collect()
    }

    fn names(&self, representation: Representation) -> TokenStream {
        let support = &self.context.support;
        let is_castable = self.is_enum && self.variants.iter().all(|variant| variant.fields.is_empty());
        let variants = self.variants.iter().map(|Variant { name, path, fields }| {
            let (name, fields) = (name.unraw().to_string(), fields.members().map(|member| body::member_name(&member)));
            let discriminant = if is_castable { quote!(Some(#path {} as u64)) } else { quote!(None) };
            quote!(#support::Variant {
                name: #name,
                fields: &[#(#fields),*],
                discriminant: ::core::option::Option::#discriminant,
            })
        });
        let kind = match representation {
            Representation::Vector => quote!(Vector),
            Representation::Fields if self.is_enum => quote!(Enum),
            Representation::Fields => quote!(Struct),
        };
        let members = quote! {
            const ADT: &'static #support::Adt =
                &#support::Adt { kind: #support::AdtKind::#kind, variants: &[#(#variants),*] };
        };
        self.implement(quote!(#support::Marked), Vec::new(), members)
    }

    fn reflect(&self) -> TokenStream {
        let support = &self.context.support;
        let reflect = quote!(#support::Reflect);
        let types = self.variants.iter().map(|variant| {
            let types = variant.fields.iter().map(|field| &field.ty);
            quote!(::std::vec![#(<#types as #reflect>::ty()),*])
        });
        let arms = self.variants.iter().zip(0u64..).map(|(Variant { path, fields, .. }, position)| {
            let names: Vec<_> = (0..fields.len()).map(|field| format_ident!("__field{field}")).collect();
            let (members, tag) = (fields.members(), self.is_enum.then(|| quote!(__words.push(#position);)));
            quote!(#path { #(#members: ref #names),* } => { #tag #(#reflect::write(#names, __words);)* })
        });
        let (words, padding) =
            (self.words(), self.is_enum.then(|| quote!(__words.pad(__start + <Self as #reflect>::WORDS);)));
        let passing = (!self.is_enum).then(|| {
            let members: Vec<_> = self.variants[0].fields.members().collect();
            quote! {
                fn lend<'__a>(&'__a self, __arguments: &mut #support::Arguments<'__a>) {
                    #(#reflect::lend(&self.#members, __arguments);)*
                }
                fn give<'__a>(&'__a mut self, __arguments: &mut #support::Arguments<'__a>) {
                    #(#reflect::give(&mut self.#members, __arguments);)*
                }
            }
        });
        let members = quote! {
            #passing
            const WORDS: usize = #words;
            fn ty() -> #support::Type {
                #support::Type::Adt(<Self as #support::Marked>::ADT, ::std::vec![#(#types),*])
            }
            fn write(&self, __words: &mut #support::Words) {
                let __start = __words.count();
                match *self { #(#arms)* }
                #padding
            }
        };
        self.implement(reflect.clone(), self.every_field(&reflect), members)
    }

    /// An enum's variants share the words after its tag.
    fn words(&self) -> TokenStream {
        let (support, tag) = (&self.context.support, usize::from(self.is_enum));
        let sizes = self.variants.iter().map(|variant| {
            let types = variant.fields.iter().map(|field| &field.ty);
            quote!(0 #(+ <#types as #support::Reflect>::WORDS)*)
        });
        quote!(#tag + #support::largest(&[#(#sizes),*]))
    }

    fn returned(&self) -> TokenStream {
        let support = &self.context.support;
        let returned = quote!(#support::Returned);
        let values = self.variants.iter().map(|Variant { path, fields, .. }| {
            let members = fields.members();
            quote!(#path { #(#members: #support::take(&mut __words)),* })
        });
        let positions = 0u64..;
        let value = match self.is_enum {
            true => {
                let arms = positions.zip(values).map(|(position, value)| quote!(#position => #value,));
                quote!(match #support::take::<u64>(&mut __words) { #(#arms)* _ => ::core::unreachable!() })
            }
            false => values.collect(),
        };
        let members = quote!(fn read(mut __words: &[u64]) -> Self { #value });
        self.implement(returned.clone(), self.every_field(&returned), members)
    }

    fn device_type(&self) -> TokenStream {
        let (Context { lanecast, support, .. }, false) = (self.context, self.is_enum) else { return quote!() };
        let (device_type, fields) = (quote!(#lanecast::DeviceType), self.variants[0].fields);
        let fields = fields.members().zip(fields).map(|(member, Field { ty, .. })| {
            quote!((::core::mem::offset_of!(Self, #member), <#ty as #device_type>::layout()))
        });
        let members = quote! {
            fn layout() -> #support::Layout {
                #support::struct_layout::<Self>([#(#fields),*])
            }
        };
        let mut bounds = self.every_field(&device_type);
        bounds.push(quote!(Self: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync + 'static));
        self.implement(device_type, bounds, members)
    }

    /// `Drop` and `Deref` run code that no syntax shows. Either impl makes one of these a conflict.
    fn no_hidden_code(&self) -> TokenStream {
        let support = &self.context.support;
        [quote!(KernelTypesCannotImplementDrop), quote!(KernelTypesCannotImplementDeref)]
            .map(|marker| self.implement(quote!(#support::#marker), Vec::new(), quote!()))
            .into_iter()
            .collect()
    }
}

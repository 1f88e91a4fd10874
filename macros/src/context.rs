//! What every part of an expansion needs to know about where it is.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{LitStr, Type};

#[derive(Clone)]
pub struct Context {
    /// The path of the `lanecast` crate, whatever the user calls it.
    pub lanecast: TokenStream,
    /// The path of its support for expansions.
    pub support: TokenStream,
    /// Whether this is the kernel standard library, whose functions have a sibling but no plain form.
    pub is_library: bool,
    /// What `Self` stands for, inside an `impl`.
    pub self_type: Option<Type>,
    pub methods: Methods,
    /// The function's own WGSL body.
    pub wgsl: Option<LitStr>,
}

/// Whose the methods are that get siblings here, which decides what can hide them.
#[derive(Clone, Copy)]
pub enum Methods {
    Inherent,
    OfTrait,
    OfLibraryTrait,
}

impl Context {
    pub fn user() -> Self {
        let name = match crate_name("lanecast") {
            Ok(FoundCrate::Name(name)) => name,
            // The crate calls itself by this name too, which is also right in its doctests.
            Ok(FoundCrate::Itself) | Err(_) => "lanecast".into(),
        };
        let name = format_ident!("{name}");
        Self {
            lanecast: quote!(::#name),
            support: quote!(::#name::__private),
            is_library: false,
            self_type: None,
            methods: Methods::OfTrait,
            wgsl: None,
        }
    }

    pub fn library() -> Self {
        Self {
            lanecast: quote!(crate),
            support: quote!(crate::__private),
            is_library: true,
            self_type: None,
            methods: Methods::OfLibraryTrait,
            wgsl: None,
        }
    }

    pub fn with(&self, methods: Methods) -> Self {
        Self { methods, ..self.clone() }
    }

    pub fn inside(&self, self_type: &Type) -> Self {
        Self { self_type: Some(self_type.clone()), ..self.clone() }
    }
}

/// Attributes for a generated item. The plain item has already had every lint that the user should see.
pub fn hidden() -> TokenStream {
    quote! {
        #[doc(hidden)]
        #[allow(warnings, unused, nonstandard_style, deprecated, refining_impl_trait, unreachable_pub)]
        #[allow(single_use_lifetimes, unused_lifetimes, unused_qualifications, unused_results, unnameable_types)]
        #[allow(overflowing_literals, unconditional_panic, arithmetic_overflow)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
    }
}

/// `tokens`, as if the user had written them at `span`.
pub fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let respanned = tokens.into_iter().map(|mut token| {
        token.set_span(span);
        token
    });
    respanned.collect()
}

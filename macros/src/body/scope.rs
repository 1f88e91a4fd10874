//! Which binding each mention of a local names.
//!
//! A proc macro cannot compare the hygiene of two names, but rustc can. So the scopes are written out again as a
//! constant expression, in which each binding's value is its number and each mention is an element of a table.

use lanecast_syntax::Mention;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use syn::ext::IdentExt;

/// A closure cannot bind `self`, so the shadow calls it something else.
pub fn local_name(name: &Ident) -> Ident {
    if name == "self" { Ident::new("__self", name.span()) } else { name.clone() }
}

#[derive(Default)]
pub struct Scopes {
    visible: Vec<String>,
    /// The innermost scope's part of the constant expression.
    statements: TokenStream,
    bindings: Vec<String>,
    mentions: usize,
}

/// What was set aside when a scope opened.
pub struct Outer {
    visible: usize,
    statements: TokenStream,
}

impl Scopes {
    pub fn open(&mut self) -> Outer {
        Outer { visible: self.visible.len(), statements: std::mem::take(&mut self.statements) }
    }

    pub fn close(&mut self, outer: Outer) {
        self.visible.truncate(outer.visible);
        let inner = std::mem::replace(&mut self.statements, outer.statements);
        self.statements.extend(quote!({ #inner }));
    }

    pub fn declare(&mut self, name: &Ident) {
        let (binding, spelling) = (Literal::usize_unsuffixed(self.bindings.len()), name.unraw().to_string());
        self.statements.extend(quote!(let #name = #binding;));
        self.bindings.push(spelling.trim_start_matches("__").into());
        self.visible.push(spelling);
    }

    pub fn is_visible(&self, name: &Ident) -> bool {
        self.visible.contains(&local_name(name).unraw().to_string())
    }

    /// A new mention of `name`, if that is a local.
    pub fn mention(&mut self, name: &Ident) -> Option<Mention> {
        self.is_visible(name).then(|| {
            let (mention, name) = (Literal::usize_unsuffixed(self.mentions), local_name(name));
            self.statements.extend(quote!(__mentions[#mention] = #name;));
            self.mentions += 1;
            self.mentions - 1
        })
    }

    /// How many bindings and mentions there have been.
    pub fn counts(&self) -> [usize; 2] {
        [self.bindings.len(), self.mentions]
    }

    /// The name of each binding, and the expression that gives the binding of each mention.
    pub fn finish(self) -> (Vec<String>, TokenStream) {
        let Self { statements, bindings, mentions, .. } = self;
        (bindings, quote!(&const { let mut __mentions = [0; #mentions]; #statements __mentions }))
    }
}

//! Which binding each mention of a local names.
//!
//! A proc macro cannot compare the hygiene of two names, but rustc can. So the bindings are written out again in a
//! constant expression, where each one's value is its number, and which ends in an array of the mentions.

use lanecast_syntax::Mention;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;

/// A closure cannot bind `self`, so the shadow calls it something else.
pub fn local_name(name: &Ident) -> Ident {
    if name == "self" { Ident::new("__self", name.span()) } else { name.clone() }
}

#[derive(Clone)]
struct Binding {
    name: Ident,
    spelling: String,
    number: usize,
}

#[derive(Default)]
pub struct Scopes {
    visible: Vec<Binding>,
    /// Those out of scope that still have their values, since nothing visible is spelt as they are.
    retired: Vec<Binding>,
    /// The name of each binding, as the user reads it.
    names: Vec<String>,
    /// The constant's statements. They are in one block, so that the array can follow them.
    statements: Vec<TokenStream>,
    /// What the array holds for each mention, and its spelling if a later statement could change what that means.
    mentions: Vec<(Ident, Option<String>)>,
}

/// How many bindings were visible when a scope opened.
pub struct Outer(usize);

impl Scopes {
    pub fn open(&mut self) -> Outer {
        Outer(self.visible.len())
    }

    /// Brings back the bindings that the scope's own had hidden.
    pub fn close(&mut self, Outer(visible): Outer) {
        let closed = self.visible.split_off(visible);
        let is_among = |binding: &Binding, others: &[Binding]| others.iter().any(|it| it.spelling == binding.spelling);
        let hidden: Vec<Binding> = self.visible.iter().filter(|it| is_among(it, &closed)).cloned().collect();
        closed.iter().for_each(|binding| self.retire(binding));
        hidden.iter().for_each(|binding| self.bind(binding, binding.number));
    }

    /// A later mention that only this binding's hygiene fits is of no local, and so must not compile.
    fn retire(&mut self, binding: &Binding) {
        if self.visible.iter().any(|other| other.spelling == binding.spelling) {
            self.bind(binding, quote!(()));
        } else {
            self.retired.push(binding.clone());
        }
    }

    pub fn declare(&mut self, name: &Ident) {
        let binding = Binding { name: name.clone(), spelling: name.unraw().to_string(), number: self.names.len() };
        let earlier: Vec<Binding> = self.retired.extract_if(.., |it| it.spelling == binding.spelling).collect();
        earlier.iter().for_each(|earlier| self.bind(earlier, quote!(())));
        self.bind(&binding, binding.number);
        self.names.push(binding.spelling.trim_start_matches("__").into());
        self.visible.push(binding);
    }

    /// Gives a name a new value, once the mentions so far have been read.
    fn bind(&mut self, Binding { name, spelling, .. }: &Binding, value: impl ToTokens) {
        for (number, (mention, open)) in self.mentions.iter_mut().enumerate() {
            if open.take_if(|open| open == spelling).is_some() {
                let copy = format_ident!("__mention{number}");
                self.statements.push(quote!(let #copy = #mention;));
                *mention = copy;
            }
        }
        self.statements.push(quote!(let #name = #value;));
    }

    pub fn is_visible(&self, name: &Ident) -> bool {
        let spelling = local_name(name).unraw().to_string();
        self.visible.iter().any(|binding| binding.spelling == spelling)
    }

    /// A new mention of `name`, if that is a local.
    pub fn mention(&mut self, name: &Ident) -> Option<Mention> {
        self.is_visible(name).then(|| {
            let name = local_name(name);
            self.mentions.push((name.clone(), Some(name.unraw().to_string())));
            self.mentions.len() - 1
        })
    }

    /// How many bindings and mentions there have been.
    pub fn counts(&self) -> [usize; 2] {
        [self.names.len(), self.mentions.len()]
    }

    /// The name of each binding, and the expression that gives the binding of each mention.
    pub fn finish(self) -> (Vec<String>, TokenStream) {
        let (statements, mentions) = (self.statements, self.mentions.into_iter().map(|(mention, _)| mention));
        (self.names, quote!(&const { #(#statements)* [#(#mentions),*] }))
    }
}

//! The witnesses that a shadow ties to types, and the facts that are read from them afterwards.
//!
//! A fact is an expression whose type implements `Stands`. They are read in groups, because rustc spends more on a call
//! than on an argument.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

/// How many arguments `read::group` takes.
const GROUP: usize = 16;

#[derive(Default)]
pub struct Facts {
    witnesses: Vec<Ident>,
    facts: Vec<TokenStream>,
}

impl Facts {
    pub fn witness(&mut self, span: Span) -> Ident {
        let witness = format_ident!("__witness{}", self.witnesses.len(), span = span);
        self.witnesses.push(witness.clone());
        witness
    }

    pub fn add(&mut self, fact: TokenStream) -> lanecast_syntax::Fact {
        self.facts.push(fact);
        self.facts.len() as u32 - 1
    }

    /// A new witness, and the fact of this kind about it.
    pub fn about(&mut self, kind: &str, span: Span) -> (Ident, lanecast_syntax::Fact) {
        let (kind, witness) = (Ident::new(kind, span), self.witness(span));
        let fact = self.add(quote_spanned!(span=> (__k::read::#kind, #witness)));
        (witness, fact)
    }

    /// The callee of the std trait `name`, on operands of these types. rustc underlines `span` if there is none.
    pub fn operator(&mut self, name: &str, operands: [&Ident; 2], span: Span) -> lanecast_syntax::Fact {
        let name = Ident::new(name, span);
        let [left, right] = operands.map(|witness| Ident::new(&witness.to_string(), witness.span().located_at(span)));
        self.add(quote_spanned!(span=> (__k::operator::#name, #left, #right)))
    }

    /// The statements that declare the witnesses, and the expression that reads the facts.
    pub fn finish(self) -> (TokenStream, TokenStream) {
        let groups = self.facts.chunks(GROUP).map(|facts| {
            let padding = std::iter::repeat_n(quote!(()), GROUP - facts.len());
            quote!(__k::read::group(0, #(#facts,)* #(#padding),*))
        });
        let witnesses = &self.witnesses;
        (quote!(#(let #witnesses = __k::Witness;)*), quote!(&[#(#groups),*]))
    }
}

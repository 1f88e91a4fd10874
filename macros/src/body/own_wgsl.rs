//! The WGSL that `#[device(wgsl = "...")]` gives a function.

use super::Walk;
use lanecast_syntax as tree;
use quote::quote_spanned;
use syn::{ext::IdentExt, spanned::Spanned, *};

impl Walk<'_> {
    pub(super) fn own_wgsl(&mut self, text: &LitStr, signature: &Signature) -> tree::OwnWgsl {
        let mut parameters = Vec::new();
        for input in &signature.inputs {
            if let FnArg::Typed(PatType { pat, ty, .. }) = input
                && let Pat::Ident(PatIdent { ident, subpat: None, .. }) = &**pat
            {
                self.wgsl_type(ty);
                parameters.push(ident.unraw().to_string());
            } else {
                self.error(input, "WGSL knows a parameter by its name, so write it as `name: Type`");
            }
        }
        let result = match &signature.output {
            ReturnType::Type(_, ty) => self.wgsl_type(ty),
            ReturnType::Default => {
                self.error(&signature.ident, "WGSL of your own can change nothing, so the function needs a result");
                0
            }
        };
        tree::OwnWgsl { at: self.at(text.span()), body: text.value(), parameters, result }
    }

    /// rustc underlines `ty` if WGSL has no such type.
    fn wgsl_type(&mut self, ty: &Type) -> tree::Fact {
        self.facts.add(quote_spanned!(ty.span()=> (__k::read::Wgsl, __k::Witness::<#ty>)))
    }
}

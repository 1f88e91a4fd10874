//! Format strings. Rust's own `format!` gives them their meaning, in a closure that the host calls with the values.

use super::{Lowered, Walk, lowered, path::last, unzip};
use crate::names;
use lanecast_syntax as tree;
use proc_macro2::Span;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{ext::IdentExt, spanned::Spanned, *};

impl Walk<'_> {
    /// Lowers the arguments of a `format!`. The shadow is a statement.
    pub(super) fn format(&mut self, template: &LitStr, given: &[Expr]) -> Lowered<tree::Format> {
        let mut arguments: Vec<(Option<Ident>, Expr)> = given.iter().map(split_name).collect();
        for name in names_in(&template.value()) {
            if !arguments.iter().flat_map(|(named, _)| named).any(|named| named.unraw() == name) {
                arguments
                    .extend(captured(&name, template.span()).map(|name| (Some(name.clone()), parse_quote!(#name))));
            }
        }
        let (mut passed, mut parameters, mut forwarded) = (Vec::new(), Vec::new(), Vec::new());
        for (name, expr) in &arguments {
            let value = if self.is_known_on_host(expr) {
                expr.to_token_stream()
            } else {
                let Lowered { shadow, syntax } = self.expr(expr);
                // The `let` has rustc underline the user's code if it cannot be shown.
                let shadow = quote_spanned!(expr.span()=> { let __value = &#shadow; __k::shown(__value) });
                passed.push(lowered(shadow, syntax));
                parameters.push_mut(format_ident!("__shown{}", parameters.len())).to_token_stream()
            };
            let name = name.iter();
            forwarded.push(quote!(#(#name =)* #value));
        }
        // Nested pairs have no greatest length, as tuples do.
        let (shadows, arguments) = unzip(passed);
        let values = shadows.iter().rfold(quote!(()), |rest, first| quote!((#first, #rest)));
        let pattern = parameters.iter().rfold(quote!(()), |rest, first| quote!((#first, #rest)));
        let (witness, text) = self.facts.about("Format", template.span());
        let shadow = quote!(__k::format(#witness, #values, |#pattern| ::std::format!(#template, #(#forwarded),*)););
        lowered(shadow, tree::Format { text, arguments })
    }

    /// A literal or a constant need not pass through the kernel, and so may be a string.
    fn is_known_on_host(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Lit(_) => true,
            Expr::Path(ExprPath { path, .. }) => {
                names::is_upper_case(last(path)) && !self.scopes.is_visible(last(path))
            }
            _ => false,
        }
    }
}

/// The format string at the front of a macro's arguments.
pub fn template(first: &Expr) -> Result<&LitStr> {
    match first {
        Expr::Lit(ExprLit { lit: Lit::Str(template), .. }) => Ok(template),
        _ => Err(Error::new_spanned(first, "a kernel's format string must be a literal")),
    }
}

/// Takes `name = value` apart.
fn split_name(argument: &Expr) -> (Option<Ident>, Expr) {
    match argument {
        Expr::Assign(ExprAssign { left, right, .. })
            if let Expr::Path(left) = &**left
                && let Some(name) = left.path.get_ident() =>
        {
            (Some(name.clone()), (**right).clone())
        }
        _ => (None, argument.clone()),
    }
}

/// The variable that `{name}` stands for. Where there can be none, rustc refuses the plain function.
fn captured(name: &str, span: Span) -> Option<Ident> {
    let mut name = parse_str::<Ident>(name)
        .or_else(|_| parse_str(&format!("r#{name}")))
        .ok()
        .or_else(|| (name == "self").then(|| Ident::new(name, span)))?;
    name.set_span(span);
    Some(name)
}

/// The names that a format string uses: as values, widths or precisions.
fn names_in(mut template: &str) -> Vec<String> {
    let mut names = Vec::new();
    while let Some((_, after)) = template.split_once('{') {
        if let Some(rest) = after.strip_prefix('{') {
            template = rest;
            continue;
        }
        let (value, rest) = after.split_at(after.find([':', '}']).unwrap_or(after.len()));
        // Any character can be the fill, which comes before the alignment.
        let mut spec = rest.strip_prefix(':').unwrap_or(rest).chars();
        if rest.starts_with(':') && matches!(spec.clone().nth(1), Some('<' | '^' | '>')) {
            spec.next();
        }
        let (spec, rest) = spec.as_str().split_once('}').unwrap_or_default();
        let counts = spec.rsplit('$').skip(1).filter_map(|before| before.rsplit(|c| ".<^>+-#".contains(c)).next());
        let all = [value.trim()].into_iter().chain(counts).map(|name| name.trim_start_matches(char::is_numeric));
        names.extend(all.filter(|name| !name.is_empty()).map(String::from));
        template = rest;
    }
    names
}

#[cfg(test)]
mod tests {
    use super::names_in;

    #[test]
    fn names_are_found_wherever_a_format_string_can_have_them() {
        assert_eq!(names_in("{} {0} {:1$.*} {{a}} {{{b}}} {c :?}"), ["b", "c"]);
        assert_eq!(names_in("{a:+#0w$.p2$e} {:$<x$} {:}>y$}<{z}> {é}"), ["a", "p2", "w", "x", "y", "z", "é"]);
    }
}

//! Identifiers that show the user's names, and that WGSL cannot misread.

use rustc_hash::FxHashMap;

/// How often each name has been given out.
#[derive(Clone, Default)]
pub struct Names(FxHashMap<String, u32>);

impl Names {
    /// `wanted`, in ASCII, with an underscore and a number. No word of WGSL ends like that.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let ascii = wanted.trim_start_matches("r#").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let stem = match ascii.trim_start_matches(|c: char| !c.is_ascii_alphabetic()).trim_end_matches('_') {
            "" => "value",
            stem => stem,
        };
        let count = self.0.entry(stem.into()).or_default();
        *count += 1;
        format!("{stem}_{count}")
    }
}

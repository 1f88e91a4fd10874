//! Puts a shader through naga's Metal, HLSL and SPIR-V writers, whichever adapter it is for. Only Lanecast's own tests
//! have this, so that they find on any system what would not translate on another.

use super::Gpu;
use lanecast_compiler::wgsl::{Features, Shader};
use naga::back::{hlsl, msl, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use std::error::Error;

impl Gpu {
    /// Panics unless each shader that `translate` gives for the features of Metal and Direct3D 12 can be written.
    pub(super) fn check_portability<S: IntoIterator<Item = Shader>>(&self, translate: impl FnOnce(Features) -> S) {
        // Neither has `f64` in wgpu. Their integers vary, so the baseline stands for Direct3D's older compiler.
        let features =
            Features { float64: false, atomic_float_add: false, ieee_floats: false, software: false, ..self.features };
        for Shader { name, source, .. } in translate(features) {
            write_all(&source, features.int64).unwrap_or_else(|error| panic!("`{name}`: {error:?}\n{source}"));
        }
    }
}

/// The options are those that wgpu gives.
fn write_all(source: &str, has_int64: bool) -> Result<(), Box<dyn Error>> {
    let module = naga::front::wgsl::parse_str(source)?;
    // Metal has none of these, so a launch there is refused.
    let has_wide_atomics = ["atomic<u64>", "atomic<i64>"].iter().any(|name| source.contains(name));
    let mut capabilities = hlsl::supported_capabilities() - Capabilities::FLOAT64;
    if !has_wide_atomics {
        capabilities &= msl::supported_capabilities();
    }
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(&module)?;
    let policy = BoundsCheckPolicy::Restrict;
    let bounds_check_policies = BoundsCheckPolicies { index: policy, buffer: policy, ..Default::default() };

    if !has_wide_atomics {
        let options = msl::Options { lang_version: (2, 3), bounds_check_policies, ..Default::default() };
        let (_, written) = msl::write_string(&module, &info, &options, &Default::default())?;
        written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
    }

    let shader_model = if has_int64 { hlsl::ShaderModel::V6_6 } else { hlsl::ShaderModel::V5_1 };
    let options = hlsl::Options { shader_model, ..Default::default() };
    let written = hlsl::Writer::new(String::new(), &options, &Default::default()).write(&module, &info, None)?;
    written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;

    let options = spv::Options { lang_version: (1, 3), bounds_check_policies, ..Default::default() };
    spv::write_vec(&module, &info, &options, None)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_that_metal_lacks_is_found() {
        let shader = |scalar: &str| {
            format!(
                "enable wgpu_f64; @group(0) @binding(0) var<storage, read_write> x: array<{scalar}>;
                @compute @workgroup_size(1) fn main() {{ x[0] += x[1]; }}"
            )
        };
        assert!(write_all(&shader("f32"), true).is_ok() && write_all(&shader("f64"), true).is_err());
    }
}

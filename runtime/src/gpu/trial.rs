//! Compiles a user's own WGSL by itself, so that a mistake in it is reported at the user's line.

use super::Gpu;
use lanecast_compiler::{Diagnostic, wgsl::Trial};

impl Gpu {
    pub(super) fn try_out(&self, Trial { source, location, failure }: &Trial) -> Result<(), Diagnostic> {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module = self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let Some(error) = pollster::block_on(scope.pop()) else { return Ok(()) };
        // These are naga's own words, with none of wgpu's around them.
        let messages = pollster::block_on(module.get_compilation_info()).messages;
        let reason = messages.into_iter().next().map_or_else(|| error.to_string(), |first| first.message);
        Err(Diagnostic::new(*location, format!("{failure}: {}", reason.trim().trim_start_matches("Shader '' "))))
    }
}

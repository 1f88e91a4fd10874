//! A kernel's pipelines, and all else that its launches share.

use super::{Gpu, launch};
use crate::{Error, backend::Executable, slice::Slice};
use lanecast_compiler::Plan;
use lanecast_compiler::ir::{FunctionId, Memory, Module};
use lanecast_compiler::wgsl::{self, Binding, Resource, Shader};
use rustc_hash::FxHashMap;
use std::sync::PoisonError;

pub struct Kernel {
    pub gpu: Gpu,
    pub plan: Plan,
    pub pipelines: FxHashMap<FunctionId, Pipeline>,
    pub tables: FxHashMap<Memory, wgpu::Buffer>,
}

/// One dispatch, compiled by the driver.
pub struct Pipeline {
    pub shader: Shader,
    pub layout: wgpu::BindGroupLayout,
    pub compiled: wgpu::ComputePipeline,
}

impl Kernel {
    pub fn new(gpu: &Gpu, module: Module) -> Result<Self, Error> {
        let plan = Plan::for_gpu(module, gpu.subgroup)?;
        let (mut pipelines, mut tables) = (FxHashMap::default(), FxHashMap::default());
        for shader in wgsl::compile(&plan, gpu.features)? {
            shader.trials.iter().try_for_each(|trial| gpu.try_out(trial))?;
            gpu.shaders.lock().unwrap_or_else(PoisonError::into_inner).push(shader.source.clone());
            for binding in &shader.bindings {
                if let Resource::Table(bytes) = &binding.resource
                    && !tables.contains_key(&binding.memory)
                {
                    tables.insert(binding.memory, gpu.copy_of(&Slice::of(bytes))?);
                }
            }
            pipelines.insert(shader.function, Pipeline::new(gpu, shader)?);
        }
        Ok(Self { gpu: gpu.clone(), plan, pipelines, tables })
    }
}

impl Executable for Kernel {
    fn run(&self, scalars: &[u64], slices: &mut [Slice], results: &mut [u64]) -> Result<(), Error> {
        results.copy_from_slice(&self.gpu.guarded(|| launch::run(self, scalars, slices))?);
        Ok(())
    }
}

impl Pipeline {
    fn new(gpu: &Gpu, shader: Shader) -> Result<Self, Error> {
        let (device, label) = (&gpu.device, Some(shader.name));
        let count = shader.bindings.iter().filter(|binding| !matches!(binding.resource, Resource::Launch(_))).count();
        let limit = device.limits().max_storage_buffers_per_shader_stage as usize;
        if count > limit {
            return Err(Error::Device(format!(
                "a loop of `{}` needs {count} buffers, and {} can bind {limit}; join some slices into one of structs",
                shader.name, gpu.description
            )));
        }
        require_room(gpu, &shader)?;
        let entries: Vec<_> = (0..).zip(&shader.bindings).map(layout_entry).collect();
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let groups = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &[Some(&layout)], immediate_size: 0 };
        let source = wgpu::ShaderSource::Wgsl(shader.source.as_str().into());
        let compiled = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&groups)),
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        Ok(Self { shader, layout, compiled })
    }
}

/// Refuses a block that is too large for the adapter.
fn require_room(gpu: &Gpu, shader: &Shader) -> Result<(), Error> {
    let limits = gpu.device.limits();
    let threads = limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    let needs = [
        (shader.group.threads, threads, "threads"),
        (shader.shared_bytes, limits.max_compute_workgroup_storage_size, "bytes of shared memory"),
    ];
    needs.into_iter().find(|(needed, limit, _)| needed > limit).map_or(Ok(()), |(needed, limit, what)| {
        let (name, adapter) = (shader.name, &gpu.description);
        Err(Error::Device(format!("a block of `{name}` has {needed} {what}, and {adapter} allows {limit}")))
    })
}

fn layout_entry((number, binding): (u32, &Binding)) -> wgpu::BindGroupLayoutEntry {
    let (ty, has_dynamic_offset) = match binding.resource {
        Resource::Launch(_) => (wgpu::BufferBindingType::Uniform, true),
        _ => (wgpu::BufferBindingType::Storage { read_only: !binding.written }, false),
    };
    let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
    wgpu::BindGroupLayoutEntry { binding: number, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
}

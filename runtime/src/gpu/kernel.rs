//! A kernel's pipelines, and all else that its launches share.

use super::specialised::Family;
use super::{Block, Gpu, launch, spirv};
use crate::{Error, backend::Executable, poison::Claims, slice::Slice};
use lanecast_compiler::Plan;
use lanecast_compiler::explain::{Explanation, Routine};
use lanecast_compiler::ir::{FunctionId, Memory, Module};
use lanecast_compiler::wgsl::{self, Binding, Resource, Shader};
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

pub struct Kernel {
    pub gpu: Gpu,
    pub plan: Arc<Plan>,
    pub families: FxHashMap<FunctionId, Family>,
    pub tables: FxHashMap<Memory, Block>,
    /// Whether the user has been promised that no launch will compile anything.
    pub is_complete: AtomicBool,
}

/// One dispatch, compiled by the driver.
pub struct Pipeline {
    pub shader: Shader,
    usual: Variant,
    /// For reading one part of a buffer and writing another. wgpu allows that only if both are bound as writable.
    aliased: OnceLock<Result<Variant, Error>>,
}

pub struct Variant {
    pub identity: u64,
    pub layout: wgpu::BindGroupLayout,
    pub compiled: wgpu::ComputePipeline,
}

impl Kernel {
    pub fn new(gpu: &Gpu, module: Module) -> Result<Self, Error> {
        let invocations = gpu.limits.max_compute_invocations_per_workgroup.min(gpu.limits.max_compute_workgroup_size_x);
        let plan = Plan::for_gpu(module, gpu.subgroup, invocations)?;
        let (mut families, mut tables) = (FxHashMap::default(), FxHashMap::default());
        for shader in wgsl::compile(&plan, gpu.features)? {
            shader.trials.iter().try_for_each(|trial| gpu.guarded(|| Ok(gpu.try_out(trial)?)))?;
            for binding in shader.buffers() {
                if let Resource::Table(bytes) = &binding.resource
                    && !tables.contains_key(&binding.memory)
                {
                    // A table has no poison, so it must be known to have arrived.
                    let table = gpu.perform(Claims::default(), None, |queue| {
                        let table = queue.copy_of(&Slice::of(bytes))?;
                        queue.settle().map(|()| table)
                    });
                    tables.insert(binding.memory, table?);
                }
            }
            families.insert(shader.function, Family::new(Pipeline::new(gpu, shader)?));
        }
        // Another adapter may refuse what this one takes.
        #[cfg(all(feature = "__portability", debug_assertions))]
        gpu.check_portability(|features| wgsl::compile(&plan, features).unwrap_or_default());
        Ok(Self { gpu: gpu.clone(), plan: Arc::new(plan), families, tables, is_complete: false.into() })
    }
}

impl Executable for Kernel {
    fn run(&self, scalars: &[u64], slices: &mut [Slice], results: &mut [u64]) -> Result<(), Error> {
        let (claims, plan) = (Claims::of(&*slices), Some(Arc::clone(&self.plan)));
        results.copy_from_slice(&self.gpu.perform(claims, plan, |queue| launch::run(self, queue, scalars, slices))?);
        Ok(())
    }

    fn finish_compiling(&self) -> Result<(), Error> {
        self.is_complete.store(true, Relaxed);
        let mut pipelines = self.families.values().flat_map(Family::pipelines);
        pipelines.try_for_each(|pipeline| pipeline.variant(&self.gpu, true).map(drop))
    }

    fn explain(&self) -> Result<Explanation, Error> {
        let pipelines = self.plan.dispatches().into_iter().flat_map(|(id, _)| self.families[&id].pipelines());
        let routines = pipelines.map(|it| Routine::shader(&self.plan, it.shader.function, &it.shader.source));
        Ok(Explanation::new(&self.plan, routines.collect()))
    }
}

impl Pipeline {
    pub fn new(gpu: &Gpu, shader: Shader) -> Result<Self, Error> {
        let count = shader.bindings.iter().filter(|binding| !matches!(binding.resource, Resource::Launch(_))).count();
        let limit = gpu.features.bindings as usize;
        if count > limit {
            return Err(Error::Device(format!(
                "a loop of `{}` needs {count} storage bindings, and {} has {limit}",
                shader.name, gpu.description
            )));
        }
        require_room(gpu, &shader)?;
        let room = gpu.limits.max_uniform_buffer_binding_size.min((gpu.sizes.launch_slots() * size_of::<u64>()) as u64);
        let overflows =
            |binding: &Binding| matches!(binding.resource, Resource::Launch(bytes) if u64::from(bytes) > room);
        if shader.report_slots() > gpu.sizes.report_slots() || shader.bindings.iter().any(overflows) {
            return Err(Error::Device(format!(
                "`{}` passes too many numbers between the host and the GPU; put them in a slice",
                shader.name
            )));
        }
        Ok(Self { usual: Variant::new(gpu, &shader)?, aliased: OnceLock::new(), shader })
    }

    pub fn variant(&self, gpu: &Gpu, is_aliased: bool) -> Result<&Variant, Error> {
        if !is_aliased {
            return Ok(&self.usual);
        }
        self.aliased.get_or_init(|| Variant::new(gpu, &self.shader.all_writable())).as_ref().map_err(Error::clone)
    }
}

impl Variant {
    fn new(gpu: &Gpu, shader: &Shader) -> Result<Self, Error> {
        gpu.guarded(|| Ok(Self::compile(&gpu.device, shader, &gpu.module(shader)?)))
    }

    fn compile(device: &wgpu::Device, shader: &Shader, module: &wgpu::ShaderModule) -> Self {
        let label = Some(shader.name);
        let entries: Vec<_> = (0..).zip(&shader.bindings).map(layout_entry).collect();
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let groups = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &[Some(&layout)], immediate_size: 0 };
        let compiled = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&groups)),
            module,
            entry_point: None,
            // A block's memory is given its first value by the shader.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        Self { identity: super::identity(), layout, compiled }
    }
}

impl Gpu {
    fn module(&self, shader: &Shader) -> Result<wgpu::ShaderModule, Error> {
        let label = Some(shader.name);
        if !self.features.ieee_floats {
            let source = wgpu::ShaderSource::Wgsl(shader.source.as_str().into());
            // With wgpu's loop counters off, Mesa 22's lavapipe cuts loops short unnoticed.
            return Ok(self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }));
        }
        let (name, words) = spirv::translate(shader).map_err(|error| self.failure(error))?;
        let entry =
            wgpu::PassthroughShaderEntryPoint { name: name.into(), workgroup_size: (shader.group.threads, 1, 1) };
        let (entry_points, spirv) = (vec![entry].into(), Some(words.into()));
        let descriptor = wgpu::ShaderModuleDescriptorPassthrough { label, entry_points, spirv, ..Default::default() };
        // SAFETY: naga has validated the shader, the compiler has kept to the adapter's features, and the layout is made
        // from the same bindings.
        Ok(unsafe { self.device.create_shader_module_passthrough(descriptor) })
    }
}

/// Refuses a block whose memory is too large for the adapter.
fn require_room(gpu: &Gpu, shader: &Shader) -> Result<(), Error> {
    let (needed, limit) = (shader.shared_bytes, gpu.limits.max_compute_workgroup_storage_size);
    if needed <= limit {
        return Ok(());
    }
    let (name, adapter) = (shader.name, &gpu.description);
    Err(Error::Device(format!("a block of `{name}` has {needed} bytes of shared memory, and {adapter} allows {limit}")))
}

fn layout_entry((number, binding): (u32, &Binding)) -> wgpu::BindGroupLayoutEntry {
    let (ty, has_dynamic_offset) = match binding.resource {
        Resource::Launch(_) => (wgpu::BufferBindingType::Uniform, true),
        _ => (wgpu::BufferBindingType::Storage { read_only: !binding.written }, false),
    };
    let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
    wgpu::BindGroupLayoutEntry { binding: number, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
}

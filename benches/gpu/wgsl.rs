//! The hand-written WGSL kernels, on a wgpu device of their own with all of wgpu's checks off.

use crate::cases::striding_blocks;
use crate::kernels::{THREADS, TILE};
use anyhow::{Context, Result, bail};
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferBindingType, BufferUsages};

/// The most workgroups in a row, as in `kernels.wgsl`.
const ROW: usize = 32_768;
const INPUTS: usize = 3;

pub struct Wgsl {
    device: wgpu::Device,
    queue: wgpu::Queue,
    module: wgpu::ShaderModule,
    layout: wgpu::BindGroupLayout,
}

/// A kernel with its data.
pub struct Job<'a> {
    wgsl: &'a Wgsl,
    dispatches: Vec<(wgpu::ComputePipeline, [usize; 2])>,
    group: wgpu::BindGroup,
    out: wgpu::Buffer,
}

/// What a kernel takes besides its size, as `cases.rs` gives it, and each entry point with its workgroups.
type Recipe<'a> = (usize, [f32; 2], Vec<(&'a str, [usize; 2])>);

fn recipe(name: &str, n: usize) -> Result<Recipe<'_>> {
    let rows = |threads: usize| vec![(name, [(threads / THREADS).min(ROW), (threads / THREADS).div_ceil(ROW)])];
    let (none, blocks) = ([0.0; 2], striding_blocks(n));
    Ok(match name {
        "saxpy" => (0, [1.7, 0.0], rows(n / 4)),
        "brighten" => (40, none, rows(n / 16)),
        "mix" => (3, none, rows(n / 2)),
        "lookup" | "deposit" => (0, none, rows(n / 4)),
        "heat" => (0, [0.2, 0.0], vec![(name, [n / 4 / THREADS, n - 2])]),
        "sobel" => (0, none, vec![(name, [n / 4 / THREADS, n])]),
        "black_scholes" => (0, [0.02, 0.3], rows(n / 4)),
        "mandelbrot" => (256, [2.5 / n as f32, 0.0], vec![(name, [n / 16; 2])]),
        "matrix_product" | "transpose" => (0, none, vec![(name, [n / TILE; 2])]),
        "n_body" => (0, none, rows(n)),
        "histogram" => (0, none, vec![(name, [blocks, 1])]),
        "dot" => (blocks, none, vec![(name, [blocks, 1]), ("add_partials", [1, 1])]),
        _ => bail!("kernels.wgsl has no `{name}`"),
    })
}

impl Wgsl {
    /// Opens the adapter whose name is in `description`.
    pub fn open(description: &str) -> Result<Self> {
        let flags = wgpu::InstanceFlags::empty();
        let options = wgpu::InstanceDescriptor { flags, ..wgpu::InstanceDescriptor::new_without_display_handle() };
        let adapters =
            pollster::block_on(wgpu::Instance::new(options.with_env()).enumerate_adapters(wgpu::Backends::all()));
        let is_it = |info: wgpu::AdapterInfo| description.contains(&format!("{} on {:?}", info.name, info.backend));
        let adapter = adapters.iter().find(|adapter| is_it(adapter.get_info())).context("the adapter has gone")?;
        let request = adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: wgpu::Features::SHADER_FLOAT32_ATOMIC,
            required_limits: adapter.limits(),
            ..Default::default()
        });
        let (device, queue) = pollster::block_on(request)?;
        // SAFETY: its indices are in bounds at the sizes of `recipe`, and its loops end.
        let module = unsafe {
            device.create_shader_module_trusted(
                wgpu::include_wgsl!("kernels.wgsl"),
                wgpu::ShaderRuntimeChecks::unchecked(),
            )
        };
        let entry = |binding: usize| {
            let ty = if binding == 0 {
                BufferBindingType::Uniform
            } else {
                BufferBindingType::Storage { read_only: binding <= INPUTS }
            };
            let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            wgpu::BindGroupLayoutEntry {
                binding: binding as u32,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty,
                count: None,
            }
        };
        let entries = &Vec::from_iter((0..INPUTS + 3).map(entry));
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        Ok(Self { device, queue, module, layout })
    }

    /// `start` is what the output starts as.
    pub fn job(&self, name: &str, n: usize, inputs: &[Vec<u32>], start: &[u32]) -> Result<Job<'_>> {
        let (whole, [first, second], dispatches) = recipe(name, n)?;
        let buffer = |words: &[u32]| {
            let usage = BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_SRC;
            self.device.create_buffer_init(&BufferInitDescriptor {
                label: None,
                contents: bytemuck::cast_slice(words),
                usage,
            })
        };
        let (launch, out) = ([n as u32, whole as u32, first.to_bits(), second.to_bits()], buffer(start));
        let inputs = (0..INPUTS).map(|position| buffer(inputs.get(position).map_or(&[0; 4], Vec::as_slice)));
        let partials = buffer(&vec![0; striding_blocks(n)]);
        let buffers: Vec<_> = [buffer(&launch)].into_iter().chain(inputs).chain([out.clone(), partials]).collect();
        let entries =
            (0..).zip(&buffers).map(|(binding, it)| wgpu::BindGroupEntry { binding, resource: it.as_entire_binding() });
        let entries = &entries.collect::<Vec<_>>();
        let group =
            self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &self.layout, entries });
        let dispatches = dispatches.into_iter().map(|(entry, groups)| (self.pipeline(entry), groups)).collect();
        Ok(Job { wgsl: self, dispatches, group, out })
    }

    fn pipeline(&self, entry: &str) -> wgpu::ComputePipeline {
        let groups = wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&self.layout)],
            immediate_size: 0,
        };
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: Some(&self.device.create_pipeline_layout(&groups)),
            module: &self.module,
            entry_point: Some(entry),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        })
    }

    fn finish(&self, encoder: wgpu::CommandEncoder) -> Result<()> {
        self.queue.submit([encoder.finish()]);
        Ok(self.device.poll(wgpu::PollType::wait_indefinitely()).map(drop)?)
    }
}

impl Job<'_> {
    /// Runs it so many times in one pass, and waits.
    pub fn run(&self, count: u32) -> Result<()> {
        let mut encoder = self.wgsl.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &self.group, &[]);
        for (pipeline, [columns, rows]) in (0..count).flat_map(|_| &self.dispatches) {
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups(*columns as u32, *rows as u32, 1);
        }
        drop(pass);
        self.wgsl.finish(encoder)
    }

    pub fn output(&self) -> Result<Vec<u32>> {
        let (device, usage) = (&self.wgsl.device, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let copy = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: self.out.size(),
            usage,
            mapped_at_creation: false,
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&self.out, 0, &copy, 0, None);
        encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., drop);
        self.wgsl.finish(encoder)?;
        Ok(bytemuck::cast_slice(&copy.get_mapped_range(..)?).to_vec())
    }
}

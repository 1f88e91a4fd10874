//! One launch. The interpreter runs the host steps, and their dispatches are queued until a result is needed.

use super::kernel::{Kernel, Pipeline};
use super::memory::resident;
use crate::Error;
use crate::slice::{Place, Slice};
use lanecast_compiler::interpret::{Effects, Faulted, Interpreter, Scalars};
use lanecast_compiler::ir::{FunctionId, Memory};
use lanecast_compiler::wgsl::{Binding, Outcome, Resource, Window};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, hash_map::Entry};
use std::num::NonZero;

/// The most dispatches in one submission, so that a long time-step loop stops soon after a fault.
const MAX_QUEUED: usize = 256;

pub fn run(kernel: &Kernel, scalars: &[u64], slices: &mut [Slice]) -> Result<Scalars, Error> {
    let report_slots = kernel.pipelines.values().map(|pipeline| pipeline.shader.report_slots()).max().unwrap_or(0);
    let report = kernel.gpu.zeroed((report_slots * size_of::<u64>()) as u128)?;
    let (buffers, outputs, queued, slots, last) = Default::default();
    let mut launch = Launch { kernel, slices, report, buffers, outputs, queued, slots, last };
    let ended = match Interpreter::new(kernel.plan.host()).call(scalars, &mut launch) {
        Ok(results) => launch.finish().map(|()| results),
        // A fault in a dispatch that is still queued comes first.
        Err(Stop::HostFault(fault)) => launch.submit(&[]).and(Err(Stop::HostFault(fault))),
        Err(stop) => Err(stop),
    };
    ended.map_err(|stop| match stop {
        Stop::HostFault(fault) => Error::fault(kernel.plan.module(), fault),
        Stop::Failed(error) => error,
    })
}

/// Why a launch ends early.
enum Stop {
    HostFault(Faulted),
    Failed(Error),
}

impl From<Faulted> for Stop {
    fn from(fault: Faulted) -> Self {
        Self::HostFault(fault)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

struct Launch<'a, 's> {
    kernel: &'a Kernel,
    slices: &'a mut [Slice<'s>],
    report: wgpu::Buffer,
    /// The slices, tables and scratch memories that have been needed so far.
    buffers: FxHashMap<Memory, wgpu::Buffer>,
    /// The copies of host slices that have been written, by the slices' positions.
    outputs: BTreeMap<usize, wgpu::Buffer>,
    queued: Vec<Queued<'a>>,
    /// The launch buffer of each queued dispatch, one after another.
    slots: Vec<u64>,
    /// The pipeline that was the last to be queued.
    last: Option<&'a Pipeline>,
}

struct Queued<'a> {
    pipeline: &'a Pipeline,
    /// Where its slots start, in bytes.
    offset: u32,
    groups: u32,
}

impl Effects for Launch<'_, '_> {
    type Error = Stop;

    fn dispatch(&mut self, function: FunctionId, bounds: &[u64], arguments: &[u64]) -> Result<Scalars, Stop> {
        let (pipeline, limits) = (&self.kernel.pipelines[&function], self.kernel.gpu.device.limits());
        let alignment = limits.min_uniform_buffer_offset_alignment as usize / size_of::<u64>();
        for window in Window::cover(bounds, pipeline.shader.group, limits.max_compute_workgroups_per_dimension) {
            if self.queued.len() == MAX_QUEUED {
                self.submit(&[])?;
            }
            pipeline.shader.bindings.iter().try_for_each(|binding| self.prepare(binding))?;
            self.queued.push(Queued { pipeline, offset: size_of_val(&self.slots[..]) as u32, groups: window.groups() });
            self.slots.extend(window.slots(arguments));
            self.slots.resize(self.slots.len().next_multiple_of(alignment), 0);
            self.last = Some(pipeline);
        }
        if pipeline.shader.results == 0 { Ok(Scalars::new()) } else { Ok(self.submit(&[])?.0) }
    }
}

impl Launch<'_, '_> {
    /// Puts what `binding` needs on the device, unless it is there.
    fn prepare(&mut self, binding: &Binding) -> Result<(), Error> {
        let gpu = &self.kernel.gpu;
        if let Entry::Vacant(entry) = self.buffers.entry(binding.memory) {
            let check_size = |bytes: usize| {
                // A shader counts bytes in 32 bits.
                let limit = gpu.device.limits().max_storage_buffer_binding_size.min(u32::MAX.into());
                if bytes.next_multiple_of(size_of::<u32>()) as u64 <= limit {
                    return Ok(());
                }
                Err(Error::Device(format!(
                    "`{}` has {bytes} bytes, and {} can bind {limit}; launch on one part at a time",
                    binding.name, gpu.description
                )))
            };
            entry.insert(match binding.resource {
                Resource::Launch(_) | Resource::Report => return Ok(()),
                Resource::Table(_) => self.kernel.tables[&binding.memory].clone(),
                Resource::Scratch(bytes) => check_size(bytes as usize).and_then(|()| gpu.zeroed(bytes.into()))?,
                Resource::Slice(position) => {
                    let slice = &self.slices[position as usize];
                    check_size(slice.bytes)?;
                    match slice.place {
                        Place::Host(_) => gpu.copy_of(slice)?,
                        Place::Adapter(allocation) => resident(allocation).clone(),
                    }
                }
            });
        }
        if let (Resource::Slice(position), true) = (&binding.resource, binding.written)
            && let Place::Host(_) = self.slices[*position as usize].place
        {
            self.outputs.entry(*position as usize).or_insert_with(|| self.buffers[&binding.memory].clone());
        }
        Ok(())
    }

    /// Runs what is still queued, and copies the outputs to the host if all went well.
    fn finish(&mut self) -> Result<(), Stop> {
        let (positions, outputs): (Vec<_>, Vec<_>) = std::mem::take(&mut self.outputs).into_iter().unzip();
        for (position, copy) in positions.into_iter().zip(self.submit(&outputs)?.1) {
            self.kernel.gpu.read_into(&copy, &mut self.slices[position])?;
        }
        Ok(())
    }

    /// Runs the queued dispatches. Gives the results of the last, and a readable copy of each of `wanted`.
    fn submit(&mut self, wanted: &[wgpu::Buffer]) -> Result<(Scalars, Vec<wgpu::Buffer>), Stop> {
        let Some(last) = self.last.filter(|_| !self.queued.is_empty() || !wanted.is_empty()) else {
            return Ok(Default::default());
        };
        let gpu = &self.kernel.gpu;
        let mut copies = gpu.fetch(self.encode()?, wanted.iter().chain([&self.report]))?;
        let mut report = vec![0_u64; last.shader.report_slots()];
        gpu.read_into(&copies.pop().expect("the report's copy"), &mut Slice::of_mut(&mut report))?;
        match last.shader.outcome(&report) {
            Outcome::Finished(results) => Ok((results, copies)),
            Outcome::Faulted(fault) => Err(Error::fault(self.kernel.plan.module(), fault).into()),
            Outcome::LoopCutShort => Err(Stop::Failed(gpu.failure(format_args!(
                "it cut a loop of `{}` short, as older versions of Mesa do after 65,535 rounds; \
                 update the driver, or launch on the CPU",
                last.shader.name
            )))),
        }
    }

    /// Empties the queue into commands.
    fn encode(&mut self) -> Result<wgpu::CommandEncoder, Error> {
        let gpu = &self.kernel.gpu;
        let slots = gpu.filled(&Slice::of(&std::mem::take(&mut self.slots)), wgpu::BufferUsages::UNIFORM)?;
        let (mut encoder, mut groups) = (gpu.encoder(), FxHashMap::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for Queued { pipeline, offset, groups: count } in std::mem::take(&mut self.queued) {
            let group = groups.entry(pipeline.shader.function).or_insert_with(|| self.bind(pipeline, &slots));
            pass.set_pipeline(&pipeline.compiled);
            pass.set_bind_group(0, &*group, &[offset]);
            pass.dispatch_workgroups(count, 1, 1);
        }
        drop(pass);
        Ok(encoder)
    }

    fn bind(&self, pipeline: &Pipeline, slots: &wgpu::Buffer) -> wgpu::BindGroup {
        let entries = (0..).zip(&pipeline.shader.bindings).map(|(number, binding)| {
            let (buffer, size) = match binding.resource {
                Resource::Launch(bytes) => (slots, NonZero::new(bytes.into())),
                Resource::Report => (&self.report, None),
                _ => (&self.buffers[&binding.memory], None),
            };
            let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size });
            wgpu::BindGroupEntry { binding: number, resource }
        });
        let (label, entries) = (Some(pipeline.shader.name), &entries.collect::<Vec<_>>());
        self.kernel.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label,
            layout: &pipeline.layout,
            entries,
        })
    }
}

//! One launch. The interpreter runs the host steps, and their dispatches are queued until a result is needed.

use super::bind::View;
use super::commands::Dispatch;
use super::kernel::{Kernel, Pipeline};
use super::memory::{STORAGE, block_of};
use super::specialised::Request;
use super::{Block, queue::Queue};
use crate::{Error, slice::Slice};
use lanecast_compiler::interpret::{Effects, Faulted, Interpreter, Scalars};
use lanecast_compiler::ir::{FunctionId, Memory};
use lanecast_compiler::wgsl::{Binding, Report, Resource, Window};
use smallvec::SmallVec;
use std::sync::Arc;

/// Waits only if the launch has results or host slices, or if its host steps need something from a dispatch.
pub fn run(kernel: &Kernel, queue: &mut Queue, scalars: &[u64], slices: &mut [Slice]) -> Result<Scalars, Error> {
    let (views, outputs) = Default::default();
    let mut launch = Launch { kernel, queue, slices, views, outputs };
    let results = Interpreter::new(kernel.plan.host()).call(scalars, &mut launch).map_err(|stop| match stop {
        Stop::HostFault(fault) => Error::fault(kernel.plan.module(), fault),
        Stop::Failed(error) => error,
    })?;
    if !results.is_empty() || launch.slices.iter().any(|slice| slice.owner.is_none()) {
        launch.finish()?;
    }
    Ok(results)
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

struct Launch<'a, 'q, 's> {
    kernel: &'a Kernel,
    queue: &'a mut Queue<'q>,
    slices: &'a mut [Slice<'s>],
    /// The slices, tables and scratch memories that have been needed so far.
    views: SmallVec<[(Memory, View); 8]>,
    /// The positions of the host slices that have been written, and their copies.
    outputs: Vec<(usize, Block)>,
}

impl Effects for Launch<'_, '_, '_> {
    type Error = Stop;

    fn dispatch(&mut self, function: FunctionId, bounds: &[u64], arguments: &[u64]) -> Result<Scalars, Stop> {
        let (gpu, family) = (&self.kernel.gpu, &self.kernel.families[&function]);
        let lead = |slice: &Slice| slice.owner.map_or(0, |owner| gpu.lead(&owner.region.bytes) as u64);
        let offsets: Scalars = self.slices.iter().map(lead).collect();
        let general = &family.general.shader;
        self.queue.log.runner.want_report(general.report_slots());
        for (pipeline, bounds) in family.choose(self.kernel, &Request { bounds, arguments, offsets: &offsets })? {
            for window in Window::cover(&bounds, general.group, gpu.limits.max_compute_workgroups_per_dimension) {
                let dispatch = self.bind(&pipeline, window.groups())?;
                self.queue.dispatch(dispatch, |ticket| pipeline.shader.slots(&window, arguments, &offsets, ticket))?;
            }
        }
        if general.results == 0 {
            return Ok(Scalars::new());
        }
        self.queue.settle()?;
        Ok(Report(self.queue.log.runner.report()).results(general))
    }
}

impl Launch<'_, '_, '_> {
    fn bind(&mut self, pipeline: &Pipeline, workgroups: [u32; 2]) -> Result<Dispatch, Error> {
        let (mut views, mut written) = (SmallVec::<[View; 8]>::new(), SmallVec::<[bool; 8]>::new());
        for binding in &pipeline.shader.bindings {
            let Some(view) = self.view(binding)? else { continue };
            if let (&Resource::Slice(position), true) = (&binding.resource, binding.written)
                && self.slices[position as usize].owner.is_none()
                && self.outputs.iter().all(|(output, _)| *output != position as usize)
            {
                self.outputs.push((position as usize, view.block.clone()));
            }
            views.push(view);
            written.push(binding.written);
        }
        let blocks =
            |wanted| views.iter().zip(&written).filter(move |(_, it)| **it == wanted).map(|(view, _)| &view.block);
        let is_aliased = blocks(true).any(|output| blocks(false).any(|input| Arc::ptr_eq(input, output)));
        let (gpu, log) = (&self.kernel.gpu, &mut *self.queue.log);
        let variant = pipeline.variant(gpu, is_aliased)?;
        let group = log.groups.get(gpu, &log.runner, &pipeline.shader, variant, &views)?;
        let _blocks = views.into_iter().map(|view| view.block).collect();
        Ok(Dispatch { pipeline: variant.compiled.clone(), group, workgroups, _blocks })
    }

    /// Puts what `binding` needs on the device, unless it is there. `None` for the buffers that all launches share.
    fn view(&mut self, binding: &Binding) -> Result<Option<View>, Error> {
        if matches!(binding.resource, Resource::Launch(_) | Resource::Report) {
            return Ok(None);
        }
        if let Some((_, view)) = self.views.iter().find(|(memory, _)| *memory == binding.memory) {
            return Ok(Some(view.clone()));
        }
        let gpu = &self.kernel.gpu;
        let require_room = |bytes: usize, lead: usize| match gpu.binding_limit() - lead {
            limit if bytes <= limit => Ok(()),
            limit => Err(Error::Device(format!(
                "`{}` has {bytes} bytes, and {} can bind {limit}; launch on one part at a time",
                binding.name, gpu.description
            ))),
        };
        let (block, bytes) = match binding.resource {
            Resource::Launch(_) | Resource::Report => unreachable!("they have no view"),
            Resource::Table(ref bytes) => (self.kernel.tables[&binding.memory].clone(), 0..bytes.len()),
            Resource::Scratch(bytes) => {
                require_room(bytes as usize, 0)?;
                (self.scratch(bytes as usize)?, 0..bytes as usize)
            }
            Resource::Slice(position) => {
                let slice = &self.slices[position as usize];
                require_room(slice.bytes, slice.owner.map_or(0, |owner| gpu.lead(&owner.region.bytes)))?;
                match slice.owner {
                    Some(owner) => (block_of(owner.region).clone(), owner.region.bytes.clone()),
                    None => (self.queue.copy_of(slice)?, 0..slice.bytes),
                }
            }
        };
        let view = View::of(gpu, block, bytes);
        self.views.push((binding.memory, view.clone()));
        Ok(Some(view))
    }

    /// A block that the launch is not using yet, which earlier ones in the log may have used.
    fn scratch(&mut self, bytes: usize) -> Result<Block, Error> {
        let is_free = |block: &&Block| self.views.iter().all(|(_, view)| !Arc::ptr_eq(&view.block, block));
        let mut free = self.queue.log.scratch.iter().filter(is_free);
        if let Some(block) = free.find(|block| block.buffer.size() >= bytes as u64) {
            return Ok(block.clone());
        }
        let block = self.queue.allocate(bytes, STORAGE)?;
        self.queue.log.scratch.push(block.clone());
        Ok(block)
    }

    /// Waits for what is queued, and copies the outputs to the host if all went well.
    fn finish(&mut self) -> Result<(), Error> {
        let requests =
            self.outputs.iter().map(|(position, block)| self.queue.request(block, 0..self.slices[*position].bytes));
        let downloads = requests.collect::<Result<Vec<_>, _>>()?;
        self.queue.settle()?;
        let mut outputs = self.outputs.iter().zip(downloads);
        outputs.try_for_each(|((position, _), download)| self.queue.collect(download, &mut self.slices[*position]))
    }
}

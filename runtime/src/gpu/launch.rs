//! One launch. The interpreter runs the host steps, and their dispatches are queued until a result is needed.

use super::bind::View;
use super::commands::{Command, Dispatch};
use super::kernel::{Kernel, Pipeline};
use super::queue::Queue;
use super::resources::Resources;
use super::specialised::Request;
use crate::{Error, slice::Slice};
use lanecast_compiler::interpret::{Effects, Faulted, Interpreter, Scalars};
use lanecast_compiler::ir::FunctionId;
use lanecast_compiler::wgsl::{Report, Resource, Shader, Window};
use smallvec::SmallVec;

/// Waits only if the launch has results or host slices, or if its host steps need something from a dispatch.
pub fn run(kernel: &Kernel, queue: &mut Queue, scalars: &[u64], slices: &mut [Slice]) -> Result<Scalars, Error> {
    let has_host_slices = slices.iter().any(|slice| slice.owner.is_none());
    let mut launch = Launch { kernel, queue, resources: Resources::new(kernel, slices) };
    let results = Interpreter::new(kernel.plan.host()).call(scalars, &mut launch).map_err(|stop| match stop {
        Stop::HostFault(fault) => Error::fault(kernel.plan.module(), fault),
        Stop::Failed(error) => error,
    })?;
    if !results.is_empty() || has_host_slices {
        launch.resources.finish(launch.queue)?;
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
    resources: Resources<'a, 's>,
}

/// The spaces of one shader, laid out.
#[derive(Default)]
struct Paged {
    pages: Vec<View>,
    /// As [`Shader::slots`] takes them.
    starts: Vec<u64>,
    copies_back: Vec<Command>,
}

impl Effects for Launch<'_, '_, '_> {
    type Error = Stop;

    fn dispatch(&mut self, function: FunctionId, bounds: &[u64], arguments: &[u64]) -> Result<Scalars, Stop> {
        let (gpu, family) = (&self.kernel.gpu, &self.kernel.families[&function]);
        let (general, offsets) = (&family.general.shader, self.resources.offsets());
        let request = Request { bounds, arguments, offsets: &self.resources.provable(&offsets) };
        if request.iterations() == 0 {
            return Ok(Scalars::new());
        }
        self.queue.log.runner.want_report(general.report_slots());
        self.resources.prepare(self.queue, general, request.iterations())?;
        if self.resources.suit(general) {
            for (pipeline, bounds) in family.choose(self.kernel, &request)? {
                self.run(&pipeline, &bounds, arguments, &offsets)?;
            }
        } else {
            let pages = self.resources.layout(general.buffers(), usize::MAX).map_or(usize::MAX, |it| it.pages(gpu));
            let pipeline = family.paged(self.kernel, bounds.len() / 2, pages)?;
            self.run(&pipeline, bounds, arguments, &offsets)?;
        }
        if general.results == 0 {
            return Ok(Scalars::new());
        }
        self.queue.settle()?;
        Ok(Report(self.queue.log.runner.report()).results(general))
    }
}

impl Launch<'_, '_, '_> {
    fn run(&mut self, pipeline: &Pipeline, bounds: &[u64], arguments: &[u64], offsets: &[u64]) -> Result<(), Error> {
        let (shader, max_groups) = (&pipeline.shader, self.kernel.gpu.limits.max_compute_workgroups_per_dimension);
        let Paged { pages, starts, copies_back } = self.fill_pages(shader)?;
        for window in Window::cover(bounds, shader.group, max_groups, self.resources.in_flight()) {
            let dispatch = self.bind(pipeline, &pages, window.groups())?;
            self.queue.dispatch(dispatch, |ticket| shader.slots(&window, arguments, offsets, &starts, ticket))?;
        }
        copies_back.into_iter().try_for_each(|copy| self.queue.push(copy))
    }

    fn fill_pages(&mut self, shader: &Shader) -> Result<Paged, Error> {
        let (gpu, mut paged) = (&self.kernel.gpu, Paged::default());
        for space in &shader.spaces {
            let layout = self.resources.layout(&space.members, space.pages).ok_or_else(|| {
                let bytes: usize = space.members.iter().map(|member| self.resources.view(member).bytes.len()).sum();
                gpu.too_large(&format!("a loop of `{}`", shader.name), bytes, space.pages * gpu.sizes.page)
            })?;
            let packed = match layout.packed_bytes() {
                0 => None,
                bytes => Some(self.resources.borrow(self.queue, bytes)?),
            };
            let mapping = layout.map(gpu, packed, space.pages);
            mapping.copies_in().try_for_each(|copy| self.queue.push(copy))?;
            for member in &space.members {
                let view = self.resources.view(member);
                let start = mapping.address(view) as i64 - gpu.lead(&view.bytes) as i64;
                paged.starts.push((start / i64::from(space.unit_bytes)) as u64);
                paged.copies_back.extend(mapping.copy_back(view).filter(|_| member.written));
            }
            paged.pages.extend(mapping.pages);
        }
        Ok(paged)
    }

    fn bind(&mut self, pipeline: &Pipeline, pages: &[View], workgroups: [u32; 2]) -> Result<Dispatch, Error> {
        let (gpu, log, mut pages) = (&self.kernel.gpu, &mut *self.queue.log, pages.iter());
        let (mut views, mut written) = (SmallVec::<[View; 8]>::new(), SmallVec::<[bool; 8]>::new());
        for binding in &pipeline.shader.bindings {
            views.push(match binding.resource {
                Resource::Launch(_) | Resource::Report => continue,
                Resource::Page => pages.next().expect("a view for each page").clone(),
                _ => self.resources.view(binding).binding(gpu),
            });
            written.push(binding.written);
        }
        let buffers =
            |wanted| views.iter().zip(&written).filter(move |(_, it)| **it == wanted).map(|(view, _)| view.piece().0);
        let is_aliased = buffers(true).any(|output| buffers(false).any(|input| input == output));
        let variant = pipeline.variant(gpu, is_aliased)?;
        let group = log.groups.get(gpu, &log.runner, &pipeline.shader, variant, &views)?;
        let _blocks = views.into_iter().map(|view| view.block).collect();
        Ok(Dispatch { pipeline: variant.compiled.clone(), group, workgroups, _blocks })
    }
}

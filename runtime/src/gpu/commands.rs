//! Encoding commands and submitting them, with the buffers that every shader shares.

use super::{Block, Gpu, Sizes};
use crate::Error;
use lanecast_compiler::wgsl::Report;
use smallvec::SmallVec;
use std::time::Duration;
use wgpu::{BufferUsages, MapMode};

const SLOT_BYTES: usize = size_of::<u64>();
/// Room for the launch buffers of a full log, or for several of the largest that an adapter binds.
const MAX_LAUNCH_BYTES: usize = 1 << 19;
const MAX_REPORT_BYTES: usize = 1 << 16;
/// When the first shader of a submission started, and when the last ended.
const TIMESTAMPS: usize = 2;

/// Each holds its blocks, so that none is reused while the command may still be replayed.
pub enum Command {
    /// `offset` is where its slots are in the launch buffer.
    Dispatch {
        dispatch: Dispatch,
        offset: u32,
    },
    Copy {
        from: (Block, usize),
        to: (Block, usize),
        bytes: usize,
    },
    Clear(Block),
}

pub struct Dispatch {
    pub pipeline: wgpu::ComputePipeline,
    pub group: wgpu::BindGroup,
    /// In a row, and how many rows.
    pub workgroups: [u32; 2],
    pub _blocks: SmallVec<[Block; 4]>,
}

pub struct Runner {
    pub launch_buffer: wgpu::Buffer,
    /// What the launch buffer is to hold, and how much of that it has been sent.
    slots: Vec<u64>,
    sent: usize,
    slot_alignment: usize,
    pub report_buffer: wgpu::Buffer,
    /// Whether the report may hold a failure that the host is done with.
    is_report_spent: bool,
    /// The timestamps and then the report, as they were last read.
    answer: Vec<u64>,
    answer_buffer: wgpu::Buffer,
    timestamps: Option<(wgpu::QuerySet, wgpu::Buffer)>,
}

impl Sizes {
    pub fn launch_slots(&self) -> usize {
        MAX_LAUNCH_BYTES.min(self.buffer) / SLOT_BYTES
    }

    /// A copy of the report must fit one buffer with the timestamps.
    pub fn report_slots(&self) -> usize {
        MAX_REPORT_BYTES.min(self.page) / SLOT_BYTES - TIMESTAMPS
    }
}

impl Runner {
    pub fn new(device: &wgpu::Device, sizes: &Sizes) -> Self {
        let buffer = |slots: usize, usage| {
            let size = (slots * SLOT_BYTES) as u64;
            device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
        };
        let timestamps = device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| {
            let queries =
                wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: TIMESTAMPS as u32 };
            (
                device.create_query_set(&queries),
                buffer(TIMESTAMPS, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            )
        });
        Self {
            launch_buffer: buffer(sizes.launch_slots(), BufferUsages::UNIFORM | BufferUsages::COPY_DST),
            slots: Vec::new(),
            sent: 0,
            slot_alignment: device.limits().min_uniform_buffer_offset_alignment as usize / SLOT_BYTES,
            report_buffer: buffer(sizes.report_slots(), super::memory::STORAGE),
            is_report_spent: false,
            answer: vec![0; TIMESTAMPS + Report::FAILURE_SLOTS],
            answer_buffer: buffer(TIMESTAMPS + sizes.report_slots(), super::memory::DOWNLOAD),
            timestamps,
        }
    }

    /// Adds a dispatch's slots to the launch buffer if there is room, and gives their offset.
    pub fn place(&mut self, slots: &[u64]) -> Option<u32> {
        let room = self.launch_buffer.size() as usize / SLOT_BYTES;
        assert!(slots.len() <= room, "a kernel with so many arguments does not compile");
        let start = self.slots.len();
        (start + slots.len() <= room).then(|| {
            self.slots.extend(slots);
            self.slots.resize(self.slots.len().next_multiple_of(self.slot_alignment), 0);
            (start * SLOT_BYTES) as u32
        })
    }

    /// Empties the launch buffer, once no command needs it.
    pub fn rewind(&mut self) {
        self.slots.clear();
        self.sent = 0;
    }

    /// Reads at least this much of the report from now on.
    pub fn want_report(&mut self, slots: usize) {
        self.answer.resize(self.answer.len().max(TIMESTAMPS + slots), 0);
    }

    /// The report after the last [`Runner::run`].
    pub fn report(&self) -> &[u64] {
        &self.answer[TIMESTAMPS..]
    }

    /// Starts `commands`.
    pub fn submit(&mut self, gpu: &Gpu, commands: &[Command]) -> Result<(), Error> {
        if commands.is_empty() {
            return Ok(());
        }
        let submitted = gpu.guarded(|| Ok(gpu.queue.submit([self.encode(gpu, commands, false).finish()])));
        self.is_report_spent = submitted.is_err();
        submitted.map(drop)
    }

    /// Starts `commands`, waits for them and for all before them, and reads the report.
    pub fn run(&mut self, gpu: &Gpu, commands: &[Command]) -> Result<(), Error> {
        let is_timed = gpu.clock.is_running() && commands.iter().any(Command::is_dispatch);
        let is_stamped = is_timed && self.timestamps.is_some();
        let mut run = || self.exchange(gpu, commands, is_stamped);
        let ran = if is_timed && !is_stamped { gpu.clock.time(run) } else { run() };
        self.is_report_spent = ran.is_err() || Report(self.report()).failure().is_some();
        if is_stamped && ran.is_ok() {
            let ticks = self.answer[1].saturating_sub(self.answer[0]);
            gpu.clock.add(Duration::from_nanos((ticks as f64 * f64::from(gpu.queue.get_timestamp_period())) as u64));
        }
        ran
    }

    fn exchange(&mut self, gpu: &Gpu, commands: &[Command], is_stamped: bool) -> Result<(), Error> {
        let (stamp_bytes, report_bytes) = ((TIMESTAMPS * SLOT_BYTES) as u64, size_of_val(self.report()) as u64);
        // If the commands were refused, the answer would be an old one, so this must be known before it is read.
        gpu.guarded(|| {
            let mut encoder = self.encode(gpu, commands, is_stamped);
            if let Some((queries, resolved)) = self.timestamps.as_ref().filter(|_| is_stamped) {
                encoder.resolve_query_set(queries, 0..TIMESTAMPS as u32, resolved, 0);
                encoder.copy_buffer_to_buffer(resolved, 0, &self.answer_buffer, 0, stamp_bytes);
            }
            encoder.copy_buffer_to_buffer(&self.report_buffer, 0, &self.answer_buffer, stamp_bytes, report_bytes);
            Ok(gpu.queue.submit([encoder.finish()]))
        })?;
        let answer: &mut [u8] = bytemuck::cast_slice_mut(&mut self.answer);
        gpu.mapped(&self.answer_buffer, MapMode::Read, answer.len(), |mapped| {
            answer.copy_from_slice(&mapped.get_mapped_range()?[..answer.len()]);
            Ok(())
        })
    }

    fn encode(&mut self, gpu: &Gpu, commands: &[Command], is_stamped: bool) -> wgpu::CommandEncoder {
        if self.sent < self.slots.len() {
            let unsent = bytemuck::cast_slice(&self.slots[self.sent..]);
            gpu.queue.write_buffer(&self.launch_buffer, (self.sent * SLOT_BYTES) as u64, unsent);
            self.sent = self.slots.len();
        }
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        if self.is_report_spent {
            encoder.clear_buffer(&self.report_buffer, 0, None);
        }
        let runs = || commands.chunk_by(|a, b| a.is_dispatch() && b.is_dispatch());
        let (passes, mut passed) = (runs().filter(|run| run[0].is_dispatch()).count(), 0);
        for run in runs() {
            match &run[0] {
                Command::Copy { from, to, bytes } => encode_copy(&mut encoder, from, to, *bytes),
                Command::Clear(block) => block.buffers().iter().for_each(|it| encoder.clear_buffer(it, 0, None)),
                Command::Dispatch { .. } => {
                    passed += 1;
                    let (is_first, is_last) = (passed == 1, passed == passes);
                    let timestamps = self.timestamps.as_ref().filter(|_| is_stamped && (is_first || is_last));
                    let timestamp_writes = timestamps.map(|(query_set, _)| wgpu::ComputePassTimestampWrites {
                        query_set,
                        beginning_of_pass_write_index: is_first.then_some(0),
                        end_of_pass_write_index: is_last.then_some(1),
                    });
                    let pass = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
                    encode_pass(encoder.begin_compute_pass(&pass), run);
                }
            }
        }
        encoder
    }
}

impl Command {
    fn is_dispatch(&self) -> bool {
        matches!(self, Self::Dispatch { .. })
    }
}

fn encode_copy(encoder: &mut wgpu::CommandEncoder, from: &(Block, usize), to: &(Block, usize), bytes: usize) {
    for (first, (source, read)) in from.0.pieces(from.1..from.1 + bytes) {
        let start = to.1 + first - from.1;
        for (at, (target, written)) in to.0.pieces(start..start + read.len()) {
            let [offset, target_offset, len] =
                [read.start + at - start, written.start, written.len()].map(|it| it as u64);
            encoder.copy_buffer_to_buffer(source, offset, target, target_offset, len);
        }
    }
}

fn encode_pass(mut pass: wgpu::ComputePass, commands: &[Command]) {
    for command in commands {
        if let Command::Dispatch { dispatch, offset } = command {
            pass.set_pipeline(&dispatch.pipeline);
            pass.set_bind_group(0, &dispatch.group, &[*offset]);
            pass.dispatch_workgroups(dispatch.workgroups[0], dispatch.workgroups[1], 1);
        }
    }
}

//! Devices and buffers that belong to the user's own wgpu code.

use super::{own_wgpu, with_bindings};
use lanecast::wgpu::{self, BufferUsages, util::DeviceExt};
use lanecast::{Error, prelude::*};
use std::sync::{Arc, mpsc};

const SHAREABLE: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

/// The user's side. Any error that reaches its handler fails the test.
struct User {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

fn open() -> Option<(User, Device)> {
    let (device, queue) = own_wgpu(wgpu::Features::empty(), wgpu::Limits::default())?;
    device.on_uncaptured_error(Arc::new(|error| panic!("the user was given {error}")));
    let gpu = Device::from_wgpu(&device, &queue).unwrap();
    Some((User { device, queue }, gpu))
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

impl User {
    fn buffer(&self, contents: &[u8], usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    }

    fn read(&self, slice: wgpu::BufferSlice) -> Vec<u32> {
        let copy = self.buffer(&vec![0; slice.size() as usize], BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(slice.buffer(), slice.offset(), &copy, 0, slice.size());
        self.queue.submit([encoder.finish()]);
        copy.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        copy.get_mapped_range(..).unwrap().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }
}

#[kernel]
fn divide(divisor: u32, x: &mut [u32]) {
    for i in parallel(0..x.len()) {
        x[i] /= divisor;
    }
}

#[test]
fn both_sides_work_on_the_users_buffer_in_the_programs_order() {
    let Some((user, gpu)) = open() else { return };
    let theirs = user.buffer(&bytes_of(&[100, 200, 300]), SHAREABLE);
    let mut ours = gpu.buffer_from_wgpu::<u32>(&theirs).unwrap();
    divide::launch(&gpu, 10, &mut ours).unwrap();
    user.queue.write_buffer(&theirs, 4, &bytes_of(&[88]));
    divide::launch(&gpu, 2, &mut ours).unwrap();
    assert_eq!(user.read(theirs.slice(..)), [5, 44, 15]);
    ours.slice_mut(..1).unwrap().write(&[7]).unwrap();
    ours.slice_mut(2..).unwrap().fill(9).unwrap();
    divide::launch(&gpu, 0, &mut ours.slice_mut(3..).unwrap()).unwrap();
    assert_eq!(ours.to_vec().unwrap(), [7, 44, 9]);
    drop(ours);
    assert_eq!(gpu.zeros::<u32>(3).unwrap().to_vec().unwrap(), [0; 3]);
    assert_eq!(user.read(theirs.slice(..)), [7, 44, 9]);
}

#[test]
fn a_buffer_is_given_to_wgpu_with_its_offset_and_is_never_reused() {
    let Some(gpu) = super::gpu().map(|_| Device::gpu().unwrap()) else { return };
    let (device, queue) = gpu.as_wgpu().unwrap();
    let user = User { device: device.clone(), queue: queue.clone() };
    let mut ours = gpu.upload(&[100_u32, 200, 300, 400]).unwrap();
    divide::launch(&gpu, 10, &mut ours).unwrap();
    let part = ours.slice(1..3).unwrap();
    let slice = part.as_wgpu().unwrap();
    assert_eq!((slice.offset(), user.read(slice)), (4, vec![20, 30]));
    let theirs = slice.buffer().clone();
    drop(part);
    user.queue.write_buffer(&theirs, 0, &bytes_of(&[50]));
    divide::launch(&gpu, 5, &mut ours).unwrap();
    assert_eq!(user.read(theirs.slice(..16)), [10, 4, 6, 8]);
    drop(ours);
    gpu.sync().unwrap();
    assert_eq!(gpu.upload(&[1_u32; 4]).unwrap().to_vec().unwrap(), [1; 4]);
    assert_eq!(user.read(theirs.slice(..16)), [10, 4, 6, 8]);
}

#[test]
fn a_launch_that_a_fault_held_up_is_not_run_after_the_users_later_work() {
    let Some((user, gpu)) = open() else { return };
    let theirs = user.buffer(&bytes_of(&[100]), SHAREABLE);
    let mut shared = gpu.buffer_from_wgpu::<u32>(&theirs).unwrap();
    let [mut failed, mut unrelated] = [(); 2].map(|()| gpu.upload(&[60]).unwrap());
    divide::launch(&gpu, 0, &mut failed).unwrap();
    divide::launch(&gpu, 10, &mut shared).unwrap();
    divide::launch(&gpu, 10, &mut unrelated).unwrap();
    user.queue.write_buffer(&theirs, 0, &bytes_of(&[70]));
    assert!(matches!(gpu.sync(), Err(Error::Fault(_))));
    assert_eq!((user.read(theirs.slice(..)), unrelated.to_vec().unwrap()), (vec![70], vec![6]));
    assert!(matches!(shared.to_vec(), Err(Error::Fault(_))));
    assert!(matches!(failed.as_wgpu(), Err(Error::Fault(_))));
}

#[test]
fn a_large_launch_reaches_the_end_of_a_buffer_that_ends_inside_a_block() {
    #[kernel]
    fn shift(from: &[u8], to: &mut [u8]) {
        for i in parallel(0..to.len()) {
            to[i] = from[i + 4];
        }
    }
    let Some((user, gpu)) = open() else { return };
    let from = Vec::from_iter((0..(1 << 20) + 4).map(|at| (at % 251) as u8 + 1));
    let (theirs, mut to) = (user.buffer(&from, SHAREABLE), vec![0; 1 << 20]);
    shift::launch(&gpu, &gpu.buffer_from_wgpu(&theirs).unwrap(), &mut to).unwrap();
    assert!(to == from[4..]);
}

#[test]
fn what_cannot_be_shared_says_why() {
    let Some(((user, gpu), (stranger, _))) = open().zip(open()) else { return };
    let refusal = |buffer: wgpu::Buffer| gpu.buffer_from_wgpu::<float2>(&buffer).unwrap_err().to_string();
    let odd = wgpu::BufferDescriptor { label: None, size: 6, usage: SHAREABLE, mapped_at_creation: false };
    let cases = [
        (refusal(user.buffer(&[0; 8], BufferUsages::COPY_DST)), "lacks the usage COPY_SRC | STORAGE"),
        (refusal(user.device.create_buffer(&odd)), "it has 6 bytes"),
        (refusal(user.buffer(&[0; 12], SHAREABLE)), "12 bytes to whole elements of 8"),
        (refusal(stranger.buffer(&[0; 8], SHAREABLE)), "another device's"),
        (Device::cpu().unwrap().upload(&[1]).unwrap().as_wgpu().unwrap_err().to_string(), "is not a GPU"),
        (Device::from_wgpu(&user.device, &stranger.queue).unwrap_err().to_string(), "the queue is another"),
    ];
    for (error, cause) in cases {
        assert!(error.contains(cause), "{error}");
    }
    let (device, queue) = own_wgpu(wgpu::Features::empty(), with_bindings(1)).unwrap();
    let error = Device::from_wgpu(&device, &queue).unwrap_err().to_string();
    assert!(error.ends_with("its `max_storage_buffers_per_shader_stage` is 1, and kernels need 2"), "{error}");
}

#[test]
fn a_buffer_that_the_user_destroys_is_an_error_and_the_device_goes_on() {
    let Some((user, gpu)) = open() else { return };
    let theirs = user.buffer(&bytes_of(&[100]), SHAREABLE);
    let mut ours = gpu.buffer_from_wgpu::<u32>(&theirs).unwrap();
    divide::launch(&gpu, 2, &mut ours).unwrap();
    theirs.destroy();
    assert!(divide::launch(&gpu, 2, &mut ours).unwrap_err().to_string().contains("destroyed"));
    assert!(ours.to_vec().is_err());
    let mut x = [8];
    divide::launch(&gpu, 2, &mut x).unwrap();
    assert_eq!(x, [4]);
}

#[test]
fn a_lost_device_gives_errors_and_the_user_is_told() {
    let Some((device, queue)) = own_wgpu(wgpu::Features::empty(), wgpu::Limits::default()) else { return };
    let (sender, told) = mpsc::channel();
    device.set_device_lost_callback(move |reason, _| sender.send(reason).unwrap());
    let gpu = Device::from_wgpu(&device, &queue).unwrap();
    let [mut queued, mut idle] = [(); 2].map(|()| gpu.upload(&[100]).unwrap());
    // This leaves a block in the pool that holds an old answer.
    assert_eq!(idle.to_vec().unwrap(), [100]);
    divide::launch(&gpu, 2, &mut queued).unwrap();
    device.destroy();

    let mut host = [8];
    let results = [
        gpu.sync(),
        queued.to_vec().map(drop),
        idle.to_vec().map(drop),
        idle.write(&[1]),
        idle.fill(1).and_then(|()| gpu.sync()),
        divide::launch(&gpu, 2, &mut host),
        gpu.upload(&[1; 1000]).map(drop),
        gpu.zeros::<u8>(5000).and_then(|zeros| zeros.to_vec()).map(drop),
        Device::from_wgpu(&device, &queue).map(drop),
    ];
    for (position, result) in results.into_iter().enumerate() {
        assert!(result.as_ref().is_err_and(|error| error.to_string().contains("was lost")), "{position}: {result:?}");
    }
    assert_eq!(host, [8]);
    _ = device.poll(wgpu::PollType::wait_indefinitely());
    assert_eq!(told.try_recv(), Ok(wgpu::DeviceLostReason::Destroyed));
}

#[test]
fn a_shader_that_wgpu_rejects_is_an_error() {
    let limits = wgpu::Limits { max_uniform_buffers_per_shader_stage: 0, ..Default::default() };
    let Some((device, queue)) = own_wgpu(wgpu::Features::empty(), limits) else { return };
    let gpu = Device::from_wgpu(&device, &queue).unwrap();
    let mut x = gpu.upload(&[8]).unwrap();
    assert!(matches!(divide::launch(&gpu, 2, &mut x), Err(Error::Device(_))));
    assert_eq!(x.to_vec().unwrap(), [8]);
}

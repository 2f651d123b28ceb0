// SPDX-License-Identifier: Apache-2.0
use crate::{assert_fails, open, Fixture, MOMENT, PATIENCE};
use std::time::Instant;
use umsh::{sys, BindOptions, Binding, GpuBinding, Plain, Signal, Status, ToGpu};

#[test]
fn a_kernel_works_on_a_binding_between_hand_overs() {
    let fixture = Fixture::new();
    for route in [sys::UMSH_ROUTE_DEFAULT, sys::UMSH_ROUTE_COARSE_SVM, sys::UMSH_ROUTE_HOST_BUFFER] {
        let options = BindOptions { route, ..Default::default() };
        let mut numbers = Binding::<u64>::zeroed(&fixture.context, 1000, &options).unwrap();
        assert!(route == sys::UMSH_ROUTE_DEFAULT || numbers.report().unwrap().route == route);
        numbers.iter_mut().zip(0..).for_each(|(number, index)| *number = index);
        for _ in 0..2 {
            let with_gpu = numbers.hand_to_gpu().unwrap();
            assert_eq!(with_gpu.len(), 1000);
            fixture.launch("double_all", &[&with_gpu]);
            numbers = with_gpu.hand_to_cpu(PATIENCE).unwrap();
        }
        assert!(numbers.iter().copied().eq((0..1000).map(|index| 4 * index)));
    }
}

#[test]
fn reused_pages_are_cleared() {
    let fixture = Fixture::fresh();
    let mut first = fixture.numbers(1000);
    first.fill(u64::MAX);
    let address = first.as_ptr();
    drop(first);
    let second = fixture.numbers(1000);
    assert_eq!(second.as_ptr(), address);
    assert_eq!(*second, [0; 1000]);
}

#[test]
fn a_kernel_fills_an_uncleared_binding() {
    let fixture = Fixture::new();
    let numbers = Binding::<u64>::uninit(&fixture.context, 1000, &Default::default()).unwrap();
    let numbers = numbers.hand_to_gpu().unwrap();
    fixture.launch("count_up", &[&numbers]);
    let numbers = unsafe { numbers.hand_to_cpu(PATIENCE).unwrap().assume_init() };
    assert!(numbers.iter().copied().eq(0..1000));
}

#[test]
fn elements_are_aligned_whatever_is_asked_for() {
    #[derive(Clone, Copy, Debug)]
    #[repr(C, align(1024))]
    struct Wide([u8; 1024]);
    unsafe impl Plain for Wide {}

    let fixture = Fixture::new();
    let mut kept = Vec::new();
    for alignment in [0, 1, 128, 8192] {
        let options = BindOptions { alignment, ..Default::default() };
        let shift = fixture.numbers(1);
        let wide = Binding::<Wide>::zeroed(&fixture.context, 1, &options).unwrap();
        assert_eq!(wide.as_ptr() as usize % alignment.max(1024), 0);
        kept.push((shift, wide));
    }
    let options = BindOptions { alignment: 3, ..Default::default() };
    assert_fails(Binding::<Wide>::zeroed(&fixture.context, 1, &options), Status::InvalidArgument, "is 3");
}

#[test]
fn impossible_sizes_are_refused() {
    let Fixture { context, .. } = &Fixture::new();
    let options = Default::default();
    assert_fails(
        Binding::<u64>::zeroed(context, (1 << 61) + 1, &options),
        Status::InvalidArgument,
        "overflow",
    );
    assert_fails(Binding::<u64>::zeroed(context, 1 << 43, &options), Status::OutOfMemory, "70368744177664");
    assert_fails(Binding::<u64>::zeroed(context, 0, &options), Status::InvalidArgument, "size");
    assert_fails(Binding::<[u64; 0]>::zeroed(context, 5, &options), Status::InvalidArgument, "size");
}

/// A binding that a running kernel fills with sevens once the signal is set, and its address.
fn in_use(fixture: &Fixture) -> (GpuBinding<u64>, *const u64, Signal<ToGpu>) {
    let started = Signal::to_cpu(&fixture.context, 0).unwrap();
    let go = Signal::to_gpu(&fixture.context, 0).unwrap();
    let numbers = fixture.numbers(1000);
    let address = numbers.as_ptr();
    let numbers = numbers.hand_to_gpu().unwrap();
    fixture.launch("fill_when_told", &[&started, &go, &numbers]);
    started.wait(1, PATIENCE).unwrap();
    (numbers, address, go)
}

#[test]
fn a_timeout_leaves_the_binding_with_the_gpu() {
    let fixture = Fixture::new();
    let (numbers, _, go) = in_use(&fixture);
    let failed = numbers.hand_to_cpu(MOMENT).unwrap_err();
    assert_eq!(failed.error.status(), Status::Timeout);
    go.set(1).unwrap();
    assert_eq!(*failed.value.hand_to_cpu(PATIENCE).unwrap(), [7; 1000]);
}

#[test]
fn pages_are_not_reused_under_a_running_kernel() {
    let ways: [fn(GpuBinding<u64>); 3] = [drop, std::mem::forget, |it| drop(it.hand_to_cpu(MOMENT))];
    for give_up in ways {
        let fixture = Fixture::new();
        let (numbers, address, go) = in_use(&fixture);
        give_up(numbers);
        let others: Vec<_> = (0..20).map(|_| fixture.numbers(1000)).collect();
        go.set(1).unwrap();
        fixture.finish();
        assert!(others.iter().all(|other| other.as_ptr() != address && **other == [0; 1000]));
    }
}

#[test]
fn what_is_dropped_under_a_kernel_is_released_after_it() {
    let fixture = Fixture::fresh();
    let (numbers, _, go) = in_use(&fixture);
    drop(numbers);
    assert!(fixture.context.usage().unwrap().awaiting_release >= 8000);
    go.set(1).unwrap();
    drop(go);
    let start = Instant::now();
    while fixture.context.usage().unwrap().awaiting_release != 0 {
        assert!(start.elapsed() < PATIENCE);
        std::thread::sleep(MOMENT);
    }
    fixture.context.trim(0).unwrap();
    let usage = fixture.context.usage().unwrap();
    assert_eq!((usage.bindings, usage.bound, usage.pooled), (0, 0, 0));
}

#[test]
fn a_binding_outlives_its_context_on_another_thread() {
    let mut bytes = Binding::<u8>::zeroed(&open(), 100, &Default::default()).unwrap();
    bytes.fill(3);
    let thread = std::thread::spawn(|| bytes.hand_to_gpu().unwrap().hand_to_cpu(PATIENCE).unwrap().to_vec());
    assert_eq!(thread.join().unwrap(), [3; 100]);
}

#[test]
fn objects_follow_the_queue_of_their_context() {
    #[link(name = "OpenCL")]
    extern "C" {
        fn clCreateCommandQueue(
            context: *mut sys::_cl_context,
            device: *mut sys::_cl_device_id,
            properties: u64,
            code: *mut i32,
        ) -> sys::umsh_queue;
        fn clReleaseCommandQueue(queue: sys::umsh_queue) -> i32;
    }
    let Fixture { context, .. } = &Fixture::new();
    let opencl = context.opencl().unwrap();
    let queue = unsafe { clCreateCommandQueue(opencl.context, opencl.device, 0, &mut 0) };
    {
        let other = unsafe { context.with_queue(queue) };
        let go = Signal::to_gpu(&other, 0).unwrap();
        go.enqueue_wait(1, PATIENCE).unwrap();
        let with_gpu = |context| Binding::<u8>::zeroed(context, 1, &Default::default())?.hand_to_gpu();
        with_gpu(context).unwrap().hand_to_cpu(PATIENCE).unwrap();
        assert_fails(with_gpu(&other).unwrap().hand_to_cpu(MOMENT), Status::Timeout, "queue");
        go.set(1).unwrap();
    }
    assert_eq!(unsafe { clReleaseCommandQueue(queue) }, 0);
}

// SPDX-License-Identifier: Apache-2.0
//! The safe layer, on the first OpenCL device. Each launch meets the promises of `KernelArgument`.
mod bindings;
mod channels;
mod files;
mod guarded;
#[path = "../../examples/round_trip/opencl.rs"]
mod opencl;

use std::fmt::Debug;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use umsh::{Binding, Context, Control, Device, Error, KernelArgument, OpenOptions, Signal, Status};

const PATIENCE: Duration = Duration::from_secs(60);
const MOMENT: Duration = Duration::from_millis(5);

fn open() -> Context {
    let options = OpenOptions { device: Some("opencl:0"), allow_observed: true, ..Default::default() };
    Context::open(&options).unwrap()
}

/// A context and the kernels, for one test at a time: a CPU device has few threads for kernels that wait.
struct Fixture {
    context: Context,
    program: Arc<opencl::Program>,
    _turn: MutexGuard<'static, Option<(Context, Arc<opencl::Program>)>>,
}

fn open_and_build() -> (Context, Arc<opencl::Program>) {
    let context = open();
    let program = opencl::Program::build(&context, include_str!("kernels.cl")).unwrap();
    (context, Arc::new(program))
}

impl Drop for Fixture {
    fn drop(&mut self) {
        self.finish();
    }
}

impl Fixture {
    /// Most tests share their context, since opening one takes longer than they do.
    fn new() -> Self {
        static SHARED: Mutex<Option<(Context, Arc<opencl::Program>)>> = Mutex::new(None);
        let mut turn = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let (context, program) = turn.get_or_insert_with(open_and_build).clone();
        Self { context, program, _turn: turn }
    }

    /// With a pool that no other test has used.
    fn fresh() -> Self {
        let mut fixture = Self::new();
        (fixture.context, fixture.program) = open_and_build();
        fixture
    }

    /// Waits for the queue.
    fn finish(&self) {
        self.numbers(1).hand_to_gpu().unwrap().hand_to_cpu(PATIENCE).unwrap();
    }

    fn launch(&self, name: &str, arguments: &[&dyn KernelArgument]) {
        unsafe { self.program.launch(name, arguments) }.unwrap();
    }

    fn numbers(&self, len: usize) -> Binding<u64> {
        Binding::zeroed(&self.context, len, &Default::default()).unwrap()
    }
}

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T, impl Into<Error>>, status: Status, words: &str) {
    let error = result.map_err(Into::into).unwrap_err();
    assert_eq!(error.status(), status, "{error}");
    assert!(error.message().contains(words), "{error}");
}

#[test]
fn an_open_device_is_in_the_list() {
    let fixture = Fixture::new();
    let device = fixture.context.device().unwrap();
    assert_eq!(device.id, "opencl:0");
    assert!(Device::list().unwrap().contains(&device));
    assert_fails(fixture.context.cuda(), Status::Unsupported, "OpenCL");
}

#[test]
fn an_error_keeps_its_message_past_later_failures() {
    let open = |id| Context::open(&OpenOptions { device: Some(id), ..Default::default() });
    let first = open("opencl:99").unwrap_err();
    assert_fails(open("opencl:0\0"), Status::InvalidArgument, "NUL at byte 8");
    assert_fails(open("opencl:98"), Status::NoDevice, "opencl:98");
    assert_eq!(first.to_string(), format!("no device: {}", first.message()));
    assert!(first.message().contains("opencl:99"), "{first}");
}

#[test]
fn signals_order_the_queue() {
    let fixture = Fixture::new();
    let go = Signal::to_gpu(&fixture.context, 4).unwrap();
    let done = Signal::to_cpu(&fixture.context, 10).unwrap();
    go.enqueue_wait(5, PATIENCE).unwrap();
    done.enqueue_set(11).unwrap();
    assert_fails(done.wait(11, MOMENT), Status::Timeout, "deadline");
    assert_eq!((go.value().unwrap(), done.value().unwrap()), (4, 10));
    go.set(5).unwrap();
    done.wait(11, PATIENCE).unwrap();
    go.enqueue_wait_status().unwrap();

    go.enqueue_wait(6, MOMENT).unwrap();
    done.enqueue_set(12).unwrap();
    done.wait(12, PATIENCE).unwrap();
    assert_fails(go.enqueue_wait_status(), Status::Timeout, "went ahead");
}

#[test]
fn a_timeout_past_64_bits_of_nanoseconds_does_not_wrap() {
    let fixture = Fixture::new();
    let signal = Signal::to_cpu(&fixture.context, 0).unwrap();
    for timeout in [Duration::MAX, Duration::from_nanos(u64::MAX) + Duration::from_nanos(1)] {
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| signal.wait(1, timeout));
            std::thread::sleep(MOMENT);
            signal.cancel().unwrap();
            assert_fails(waiter.join().unwrap(), Status::Cancelled, "cancelled");
        });
        signal.resume().unwrap();
        assert_fails(signal.wait(1, Duration::ZERO), Status::Timeout, "deadline");
    }
}

#[test]
fn every_type_crosses_threads() {
    use umsh::{Failed, GpuBinding, Guard, Receiver, Sender, ToCpu, ToGpu, Token};
    fn crosses<T: Send + Sync>() {}
    crosses::<(Context, Error, Binding<u8>, GpuBinding<u8>, Failed<GpuBinding<u8>>)>();
    crosses::<(Signal<ToCpu>, Signal<ToGpu>, Sender<u8>, Receiver<u8>)>();
    crosses::<(Token<u8>, umsh::Mutex<u8>, Guard<'_, u8>)>();
}

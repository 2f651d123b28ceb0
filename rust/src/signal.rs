// SPDX-License-Identifier: Apache-2.0
use crate::call::{nanoseconds, report};
use crate::object::{kernel_argument, Object};
use crate::{sys, Context, Control, Error, Result};
use std::marker::PhantomData;
use std::time::Duration;

/// Marks a [`Signal`] that the CPU sets.
#[derive(Debug)]
pub enum ToGpu {}

/// Marks a [`Signal`] that kernels or the queue set.
#[derive(Debug)]
pub enum ToCpu {}

/// A rising 64-bit counter that one side sets and both can wait for. Any number of threads may use it at
/// once.
///
/// Dropping it ends no wait of a kernel or of the queue; [`cancel`](Control::cancel) does.
#[derive(Debug)]
pub struct Signal<Direction> {
    object: Object<sys::umsh_signal>,
    direction: PhantomData<Direction>,
}

impl<Direction> Signal<Direction> {
    fn create(context: &Context, direction: sys::umsh_direction, initial_value: u64) -> Result<Self> {
        let options = sys::umsh_signal_options { initial_value, ..Default::default() };
        // SAFETY: the call gives a new object.
        let object = unsafe {
            Object::create(context, |to| sys::umsh_signal_create(context.as_raw(), direction, &options, to))?
        };
        Ok(Self { object, direction: PhantomData })
    }

    /// Waits until the counter reaches `value`.
    #[inline]
    pub fn wait(&self, value: u64, timeout: Duration) -> Result<()> {
        // SAFETY: the handle is live.
        Error::check(unsafe { sys::umsh_wait(self.object.raw, value, nanoseconds(timeout)) })
    }

    /// Reads the counter.
    #[inline]
    pub fn value(&self) -> Result<u64> {
        // SAFETY: it only writes the value.
        report(|to| unsafe { sys::umsh_signal_value(self.object.raw, to) })
    }
}

impl Signal<ToGpu> {
    /// Creates a signal that the CPU sets.
    pub fn to_gpu(context: &Context, initial_value: u64) -> Result<Self> {
        Self::create(context, sys::UMSH_TO_GPU, initial_value)
    }

    /// Raises the counter to `value`. A value already reached changes nothing.
    #[inline]
    pub fn set(&self, value: u64) -> Result<()> {
        // SAFETY: the handle is live.
        Error::check(unsafe { sys::umsh_set(self.object.raw, value) })
    }

    /// Holds back later work on the queue until the counter reaches `value`. The work also goes ahead after
    /// `timeout` or a cancel, which [`enqueue_wait_status`](Self::enqueue_wait_status) then reports.
    pub fn enqueue_wait(&self, value: u64, timeout: Duration) -> Result<()> {
        let queue = self.object.context.queue();
        // SAFETY: the handle and the queue are live.
        Error::check(unsafe { sys::umsh_enqueue_wait(self.object.raw, value, queue, nanoseconds(timeout)) })
    }

    /// Fails if the queue went ahead without its value since the last such call.
    pub fn enqueue_wait_status(&self) -> Result<()> {
        // SAFETY: the handle is live.
        Error::check(unsafe { sys::umsh_enqueue_wait_status(self.object.raw) })
    }
}

impl Signal<ToCpu> {
    /// Creates a signal that kernels or the queue set.
    pub fn to_cpu(context: &Context, initial_value: u64) -> Result<Self> {
        Self::create(context, sys::UMSH_TO_CPU, initial_value)
    }

    /// Raises the counter to `value` once the work now on the queue has finished.
    pub fn enqueue_set(&self, value: u64) -> Result<()> {
        // SAFETY: the handle and the queue are live.
        Error::check(unsafe { sys::umsh_enqueue_set(self.object.raw, value, self.object.context.queue()) })
    }
}

kernel_argument!(Signal, object);
impl<Direction> Control for Signal<Direction> {}

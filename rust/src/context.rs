// SPDX-License-Identifier: Apache-2.0
use crate::call::{c_string, create, nanoseconds, report};
use crate::error::text;
use crate::{sys, Error, Result};
use std::ffi::CStr;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

/// A device, as its driver describes it.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Device {
    /// What [`OpenOptions::device`] takes, such as `cuda:0`.
    pub id: String,
    /// The vendor's name for it.
    pub name: String,
    /// The runtime and its version.
    pub driver: String,
    /// Whether it works in the CPU's own memory.
    pub unified: bool,
}

impl Device {
    /// The devices of every backend.
    pub fn list() -> Result<Vec<Self>> {
        let mut count = 0;
        // SAFETY: it only writes the count.
        Error::check(unsafe { sys::umsh_device_count(&mut count) })?;
        // SAFETY: it only fills the report.
        (0..count).map(|index| Self::from_report(|to| unsafe { sys::umsh_device_info(index, to) })).collect()
    }

    fn from_report(fill: impl FnOnce(&mut sys::umsh_device_report) -> sys::umsh_status) -> Result<Self> {
        let report = report(fill)?;
        // SAFETY: the library ends each string inside its array.
        let [id, name, driver] =
            [&report.id[..], &report.name, &report.driver].map(|string| unsafe { text(string.as_ptr()) });
        Ok(Self { id, name, driver, unified: report.unified != 0 })
    }
}

/// Options of [`Context::open`].
#[derive(Clone, Copy, Debug, Default)]
pub struct OpenOptions<'a> {
    /// A [`Device::id`]. Default: `UMSH_DEVICE` from the environment, else the first device of the best kind.
    pub device: Option<&'a str>,
    /// How long a wait spins before it sleeps. Default: the library's.
    pub spin: Option<Duration>,
    /// The most bytes of unbound pages that are kept for reuse. Default: the library's.
    pub pool_limit: Option<u64>,
    /// Accepts mechanisms that passed the self-test but that the vendor does not promise. Intel's GPUs need
    /// it for signals, tokens, mutexes and channels.
    pub allow_observed: bool,
}

/// The OpenCL objects behind a context, for building and launching kernels.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OpenCl<'a> {
    /// A `cl_context`.
    pub context: *mut sys::_cl_context,
    /// A `cl_device_id`.
    pub device: *mut sys::_cl_device_id,
    /// The device headers: a program's first string.
    pub source: &'a CStr,
    /// For `clBuildProgram`.
    pub build_options: &'a CStr,
}

#[derive(Debug)]
struct Owner(*mut sys::umsh_context);

// SAFETY: any thread may use or release a context.
unsafe impl Send for Owner {}
// SAFETY: and several may use it at once.
unsafe impl Sync for Owner {}

impl Drop for Owner {
    fn drop(&mut self) {
        // SAFETY: nothing else has the handle.
        unsafe { sys::umsh_close(self.0) }
    }
}

/// An open device, and the queue that kernels are launched on.
///
/// Clones share both, and each object keeps a clone. Dropping the last one waits for the kernels that still
/// use dropped objects. Any number of threads may use it at once.
#[derive(Clone, Debug)]
pub struct Context {
    owner: Arc<Owner>,
    queue: sys::umsh_queue,
}

// SAFETY: CUDA's streams and OpenCL's queues belong to no thread.
unsafe impl Send for Context {}
// SAFETY: and several threads may submit to one at once.
unsafe impl Sync for Context {}

impl Context {
    /// Opens a device and runs its self-test.
    pub fn open(options: &OpenOptions<'_>) -> Result<Self> {
        let device = options.device.map(|id| c_string(id.as_bytes(), "the device id")).transpose()?;
        let options = sys::umsh_open_options {
            device: device.as_deref().map_or(ptr::null(), CStr::as_ptr),
            spin_ns: options.spin.map_or(0, |spin| nanoseconds(spin).max(sys::UMSH_NO_SPIN)),
            pool_limit: options.pool_limit.map_or(0, |limit| limit.max(sys::UMSH_NO_POOL)),
            allow_observed: options.allow_observed.into(),
            ..Default::default()
        };
        // SAFETY: the id outlives the call, and the new handle has no other owner.
        unsafe { Self::from_raw(create(|context| sys::umsh_open(&options, context))?) }
    }

    /// Takes over a context that was opened with other options, such as a log or the application's own
    /// `CUcontext`. A failure closes it.
    ///
    /// # Safety
    ///
    /// `context` must come from [`sys::umsh_open`], and nothing else may close it. What its options point to
    /// must outlive every clone and object.
    pub unsafe fn from_raw(context: *mut sys::umsh_context) -> Result<Self> {
        let owner = Arc::new(Owner(context));
        // SAFETY: the handle is live, and the calls only fill their reports.
        let queue = unsafe {
            if report(|to| sys::umsh_context_info(context, to))?.backend == sys::UMSH_BACKEND_CUDA {
                report(|to| sys::umsh_cuda_info(context, to))?.stream.cast()
            } else {
                report(|to| sys::umsh_opencl_info(context, to))?.queue.cast()
            }
        };
        Ok(Self { owner, queue })
    }

    /// The same device with another queue, for the objects that are made from the result.
    ///
    /// # Safety
    ///
    /// `queue` must be an in-order `cl_command_queue` or a `CUstream` of this device's context that means the
    /// same on every thread, as `CU_STREAM_PER_THREAD` does not. It must outlive the result, its clones and
    /// their objects.
    pub unsafe fn with_queue(&self, queue: sys::umsh_queue) -> Self {
        Self { owner: Arc::clone(&self.owner), queue }
    }

    /// The `cl_command_queue` or `CUstream` to launch on.
    pub fn queue(&self) -> sys::umsh_queue {
        self.queue
    }

    /// The handle, for the calls in [`sys`].
    pub fn as_raw(&self) -> *mut sys::umsh_context {
        self.owner.0
    }

    /// The device that is open.
    pub fn device(&self) -> Result<Device> {
        // SAFETY: it only fills the report.
        Device::from_report(|to| unsafe { sys::umsh_context_info(self.as_raw(), to) })
    }

    /// The OpenCL objects. A CUDA device gives [`Unsupported`](crate::Status::Unsupported).
    pub fn opencl(&self) -> Result<OpenCl<'_>> {
        // SAFETY: the report's strings live as long as the context.
        unsafe {
            let report = report(|to| sys::umsh_opencl_info(self.as_raw(), to))?;
            Ok(OpenCl {
                context: report.context,
                device: report.device,
                source: CStr::from_ptr(report.source),
                build_options: CStr::from_ptr(report.build_options),
            })
        }
    }

    /// The CUDA objects. An OpenCL device gives [`Unsupported`](crate::Status::Unsupported).
    pub fn cuda(&self) -> Result<sys::umsh_cuda_report> {
        // SAFETY: it only fills the report.
        report(|to| unsafe { sys::umsh_cuda_info(self.as_raw(), to) })
    }

    /// The memory budget, and the bytes that are bound, pooled and awaiting release.
    pub fn usage(&self) -> Result<sys::umsh_usage_report> {
        // SAFETY: it only fills the report.
        report(|to| unsafe { sys::umsh_usage_info(self.as_raw(), to) })
    }

    /// Frees unbound pages until at most `keep` bytes are left. It may wait for every running kernel.
    pub fn trim(&self, keep: usize) -> Result<()> {
        // SAFETY: the handle is live.
        Error::check(unsafe { sys::umsh_trim(self.as_raw(), keep) })
    }
}

// SPDX-License-Identifier: Apache-2.0
use crate::call::{create, report};
use crate::{sys, Context, Error, Result};

/// Owns a binding or a control object. Dropping it releases that once no kernel can be using it.
#[derive(Debug)]
pub(crate) struct Object<Raw> {
    pub(crate) raw: *mut Raw,
    pub(crate) context: Context,
    /// False for a binding that the CPU owns, whose drop need not follow the queue.
    pub(crate) may_be_in_use: bool,
}

// SAFETY: any thread may use or release a handle.
unsafe impl<Raw> Send for Object<Raw> {}
// SAFETY: and several may use it at once.
unsafe impl<Raw> Sync for Object<Raw> {}

impl<Raw> Object<Raw> {
    /// `call` must give a new object of `context`, and only a binding may cease to be in use.
    pub(crate) unsafe fn create(
        context: &Context,
        call: impl FnOnce(&mut *mut Raw) -> sys::umsh_status,
    ) -> Result<Self> {
        Ok(Self { raw: create(call)?, context: context.clone(), may_be_in_use: true })
    }
}

impl<Raw> Drop for Object<Raw> {
    fn drop(&mut self) {
        if self.may_be_in_use {
            // If the driver refuses the fence, nothing says when the kernels end, so the object has to stay.
            // SAFETY: nothing else has the handle, and the queue outlives its objects.
            unsafe { sys::umsh_destroy_after(self.raw.cast(), self.context.queue()) };
        } else {
            // SAFETY: it is a binding that no work uses.
            unsafe { sys::umsh_unbind(self.raw.cast()) };
        }
    }
}

pub(crate) mod sealed {
    pub trait Sealed {}
}

/// What a kernel can be given. A [`Binding`](crate::Binding) is not one: hand it to the GPU first.
///
/// # The launch
///
/// Launching is `unsafe` in every Rust API for CUDA and OpenCL. For these arguments it promises that:
///
/// - the kernel goes on the [queue](Context::queue) of the context that the argument was made from, or that
///   queue is made to wait for it at once;
/// - the argument has not been dropped or consumed since its address or handle was taken;
/// - the kernel stays within each binding, touches the memory of a token or mutex only while it holds that,
///   and reaches control objects only through the device headers, by their rules.
///
/// Nothing is promised about what the CPU does after the launch.
pub trait KernelArgument: sealed::Sealed {
    /// The handle, for [`sys::umsh_opencl_set_arg`] and the other calls in [`sys`].
    fn as_raw(&self) -> *mut sys::umsh_object;
}

/// What signals, tokens, mutexes and channels have in common.
pub trait Control: KernelArgument {
    /// Ends every wait on it, on both sides, with [`Cancelled`](crate::Status::Cancelled), until
    /// [`resume`](Self::resume).
    fn cancel(&self) -> Result<()> {
        // SAFETY: the trait is sealed, so the handle is live.
        Error::check(unsafe { sys::umsh_cancel(self.as_raw()) })
    }

    /// Lets calls wait again.
    fn resume(&self) -> Result<()> {
        // SAFETY: as above.
        Error::check(unsafe { sys::umsh_resume(self.as_raw()) })
    }

    /// The value that a CUDA kernel takes.
    fn cuda_handle(&self) -> Result<sys::umsh_handle> {
        // SAFETY: as above.
        report(|handle| unsafe { sys::umsh_cuda_handle(self.as_raw(), handle) })
    }
}

/// Makes a type a [`KernelArgument`] through the [`Object`] in one of its fields.
macro_rules! kernel_argument {
    ($name:ident, $($field:tt).+) => {
        impl<T> $crate::object::sealed::Sealed for $name<T> {}

        impl<T> $crate::KernelArgument for $name<T> {
            fn as_raw(&self) -> *mut $crate::sys::umsh_object {
                self.$($field).+.raw.cast()
            }
        }
    };
}
pub(crate) use kernel_argument;

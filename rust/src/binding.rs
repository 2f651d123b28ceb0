// SPDX-License-Identifier: Apache-2.0
use crate::call::{create, nanoseconds, report};
use crate::object::{kernel_argument, Object};
use crate::{sys, Context, Error, Failed, Plain, Result};
use std::mem::{align_of, size_of, MaybeUninit};
use std::ops::{Deref, DerefMut};
use std::ptr::{self, NonNull};
use std::time::Duration;

/// Options of a [`Binding`], as in `umsh_bind_options`. What is asked for is met or refused.
///
/// The CPU always caches the memory as write-back, since Rust's synchronisation orders no other kind.
#[derive(Clone, Copy, Debug, Default)]
pub struct BindOptions {
    /// What the memory is for. Default: both ways, the widest scope, streamed once.
    pub purpose: sys::umsh_purpose,
    /// Default: the plan's choice.
    pub route: sys::umsh_route,
    /// Default: huge where that pays and is available.
    pub page_size: sys::umsh_page_size,
    /// A power of two. Default: a page from 4 KiB up, 128 bytes below. The element's own is always met.
    pub alignment: usize,
}

impl BindOptions {
    pub(crate) fn for_elements<T>(&self) -> sys::umsh_bind_options {
        let too_low = match self.alignment {
            0 => align_of::<T>() > sys::UMSH_LINE as usize,
            asked => asked.is_power_of_two() && asked < align_of::<T>(),
        };
        sys::umsh_bind_options {
            purpose: self.purpose,
            route: self.route,
            attributes: sys::umsh_attributes { page_size: self.page_size, ..Default::default() },
            alignment: if too_low { align_of::<T>() } else { self.alignment },
            ..Default::default()
        }
    }
}

/// A binding's elements, whichever side has them.
#[derive(Debug)]
pub(crate) struct Memory<T> {
    pub(crate) object: Object<sys::umsh_memory>,
    pub(crate) elements: NonNull<[T]>,
}

// SAFETY: it owns its elements as a `Box` does, and the handle is thread-safe.
unsafe impl<T: Send> Send for Memory<T> {}
// SAFETY: likewise.
unsafe impl<T: Sync> Sync for Memory<T> {}

/// Shared memory that the CPU owns. It is a slice until it is [handed to the GPU](Self::hand_to_gpu).
///
/// It moves and is shared between threads as a `Box<[T]>` is.
#[derive(Debug)]
pub struct Binding<T>(pub(crate) Memory<T>);

impl<T> Binding<T> {
    /// `object` must be a new binding that holds `len` valid, aligned elements.
    pub(crate) unsafe fn adopt(mut object: Object<sys::umsh_memory>, len: usize) -> Self {
        object.may_be_in_use = false;
        // SAFETY: the handle is live.
        let first = unsafe { sys::umsh_host_pointer(object.raw) };
        let elements = NonNull::new(ptr::slice_from_raw_parts_mut(first.cast(), len));
        Self(Memory { object, elements: elements.expect("a new binding has an address") })
    }

    /// What `zeroed` leaves in the memory must be valid elements.
    unsafe fn bind(context: &Context, len: usize, options: &BindOptions, zeroed: bool) -> Result<Self> {
        let size = len.checked_mul(size_of::<T>()).ok_or_else(|| {
            Error::invalid_argument(format!("{len} elements of {} bytes overflow", size_of::<T>()))
        })?;
        let options = sys::umsh_bind_options { zeroed: zeroed.into(), ..options.for_elements::<T>() };
        // SAFETY: the size and the alignment are those of the elements.
        unsafe {
            let object = Object::create(context, |to| sys::umsh_bind(context.as_raw(), size, &options, to))?;
            Ok(Self::adopt(object, len))
        }
    }

    /// Gives the memory to the kernels that are launched next. It does not wait.
    pub fn hand_to_gpu(mut self) -> Result<GpuBinding<T>> {
        let object = &mut self.0.object;
        object.may_be_in_use = true; // A failure may have queued some of the work.
                                     // SAFETY: no slice is left.
        Error::check(unsafe {
            sys::umsh_hand_to_gpu(object.raw, 0, sys::UMSH_WHOLE, object.context.queue())
        })?;
        Ok(GpuBinding(self.0))
    }

    /// What the binding really is: its route, attributes, scope and evidence. Keep it out of hot loops.
    pub fn report(&self) -> Result<sys::umsh_binding_report> {
        // SAFETY: it only fills the report.
        report(|to| unsafe { sys::umsh_binding_info(self.as_raw(), to) })
    }

    /// The handle, for the calls in [`sys`].
    pub fn as_raw(&self) -> *mut sys::umsh_memory {
        self.0.object.raw
    }
}

impl<T: Plain> Binding<T> {
    /// Binds `len` elements, at least one, whose bytes are all zero.
    pub fn zeroed(context: &Context, len: usize, options: &BindOptions) -> Result<Self> {
        // SAFETY: zeros are valid for a plain type.
        unsafe { Self::bind(context, len, options, true) }
    }

    /// Binds `len` elements without clearing them, which for pooled pages takes no time.
    pub fn uninit(context: &Context, len: usize, options: &BindOptions) -> Result<Binding<MaybeUninit<T>>> {
        // SAFETY: anything is valid for `MaybeUninit`.
        unsafe { Binding::bind(context, len, options, false) }
    }
}

impl<T: Plain> Binding<MaybeUninit<T>> {
    /// Takes the elements for written.
    ///
    /// # Safety
    ///
    /// The CPU or a kernel must have written all of them.
    pub unsafe fn assume_init(self) -> Binding<T> {
        let len = self.len();
        // SAFETY: the caller's promise, and `MaybeUninit<T>` has the layout of `T`.
        unsafe { Binding::adopt(self.0.object, len) }
    }
}

impl<T> Deref for Binding<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: no kernel has the elements, and they are borrowed with `self`.
        unsafe { self.0.elements.as_ref() }
    }
}

impl<T> DerefMut for Binding<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { self.0.elements.as_mut() }
    }
}

/// Shared memory that the GPU owns. It is an argument for kernels, and the CPU cannot reach its elements.
///
/// Dropping it does not wait: the pages are reused only after the work on the queue. Leaking it leaks them.
#[derive(Debug)]
pub struct GpuBinding<T>(pub(crate) Memory<T>);

impl<T> GpuBinding<T> {
    /// Waits for the work now on the queue, and gives the memory back to the CPU. A failure, such as a
    /// timeout, leaves it with the GPU, and the call can be repeated.
    pub fn hand_to_cpu(self, timeout: Duration) -> Result<Binding<T>, Failed<Self>> {
        let Object { raw, context, .. } = &self.0.object;
        // SAFETY: the handle and the queue are live.
        let status =
            unsafe { sys::umsh_hand_to_cpu(*raw, 0, sys::UMSH_WHOLE, context.queue(), nanoseconds(timeout)) };
        if let Err(error) = Error::check(status) {
            return Err(Failed { error, value: self });
        }
        let mut memory = self.0;
        memory.object.may_be_in_use = false;
        Ok(Binding(memory))
    }

    /// The address for CUDA kernels. OpenCL kernels get theirs through [`sys::umsh_opencl_set_arg`].
    pub fn device_pointer(&self) -> Result<*mut T> {
        // SAFETY: it only writes the address.
        Ok(create(|to| unsafe { sys::umsh_device_pointer(self.0.object.raw, to) })?.cast())
    }

    /// The number of elements.
    #[allow(clippy::len_without_is_empty)] // None is empty.
    pub fn len(&self) -> usize {
        self.0.elements.len()
    }
}

kernel_argument!(GpuBinding, 0.object);

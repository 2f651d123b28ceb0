// SPDX-License-Identifier: Apache-2.0
//! Tokens and mutexes: the objects that own a binding while a kernel runs.
use crate::call::nanoseconds;
use crate::object::{kernel_argument, Object};
use crate::sys::{self, umsh_context, umsh_guard_options, umsh_status};
use crate::{Binding, Control, Error, Failed, GpuBinding, Result};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::time::Duration;

/// The CPU's hold on the elements of a [`Token`] or a [`Mutex`]. Dropping it gives them up, during a panic
/// too. Leaking it keeps them from everyone else for good.
///
/// It moves and is shared between threads as a `&mut [T]` is, since any thread may end the hold.
#[derive(Debug)]
#[must_use = "dropping a guard gives the elements up"]
pub struct Guard<'a, T> {
    // No reference, which would have to stay valid until the end of a function that drops the guard.
    elements: NonNull<[T]>,
    hold: Hold<'a>,
    borrow: PhantomData<&'a mut [T]>,
}

#[derive(Clone, Copy, Debug)]
enum Hold<'a> {
    Token(&'a Object<sys::umsh_token>),
    Mutex(&'a Object<sys::umsh_mutex>),
}

// SAFETY: it borrows the elements as `&mut [T]` does, and the library lets any thread end a hold.
unsafe impl<T: Send> Send for Guard<'_, T> {}
// SAFETY: a shared guard gives only `&[T]`.
unsafe impl<T: Sync> Sync for Guard<'_, T> {}

impl<T> Deref for Guard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the hold shuts out kernels and other guards.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { self.elements.as_mut() }
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: no slice is left. Neither call fails for a holder.
        unsafe {
            match self.hold {
                Hold::Token(token) => sys::umsh_release(token.raw),
                Hold::Mutex(mutex) => sys::umsh_unlock(mutex.raw),
            }
        };
    }
}

#[derive(Debug)]
struct Guarded<Raw, T> {
    object: Object<Raw>,
    memory: GpuBinding<T>,
}

impl<Raw, T> Guarded<Raw, T> {
    /// `create` must give a new object of that context.
    unsafe fn new(
        binding: Binding<T>,
        create: impl FnOnce(*mut umsh_context, &umsh_guard_options, &mut *mut Raw) -> umsh_status,
    ) -> Result<Self, Failed<Binding<T>>> {
        let options = umsh_guard_options { memory: binding.as_raw(), ..Default::default() };
        let context = &binding.0.object.context;
        // SAFETY: the caller's promise.
        match unsafe { Object::create(context, |to| create(context.as_raw(), &options, to)) } {
            Ok(object) => {
                // What a running kernel can share needs no hand-over.
                let mut memory = binding.0;
                memory.object.may_be_in_use = true;
                Ok(Self { object, memory: GpuBinding(memory) })
            }
            Err(error) => Err(Failed { error, value: binding }),
        }
    }

    /// `status` must be that of the call that takes `hold`.
    #[inline]
    unsafe fn guard<'a>(&'a self, status: umsh_status, hold: Hold<'a>) -> Result<Guard<'a, T>> {
        Error::check(status)?;
        Ok(Guard { elements: self.memory.0.elements, hold, borrow: PhantomData })
    }

    fn into_binding<Owner>(
        self,
        timeout: Duration,
        owner: fn(Self) -> Owner,
    ) -> Result<Binding<T>, Failed<Owner>> {
        let Self { object, memory } = self;
        memory
            .hand_to_cpu(timeout)
            .map_err(|Failed { error, value }| Failed { error, value: owner(Self { object, memory: value }) })
    }
}

/// Elements that the CPU and a running kernel own in turn. The first turn is the CPU's.
///
/// Threads may share it: one of them gets each turn. Dropping it ends no kernel's wait;
/// [`cancel`](Control::cancel) does.
#[derive(Debug)]
pub struct Token<T>(Guarded<sys::umsh_token, T>);

impl<T> Token<T> {
    /// Puts `binding` under a token. A failure, as for memory that no running kernel can share, returns it.
    pub fn new(binding: Binding<T>) -> Result<Self, Failed<Binding<T>>> {
        // SAFETY: the call gives a new object.
        unsafe {
            Guarded::new(binding, |context, options, to| {
                sys::umsh_token_create(context, sys::UMSH_CPU, options, to)
            })
        }
        .map(Self)
    }

    /// Waits for the CPU's turn and takes it. Dropping the guard passes the turn to the GPU.
    #[inline]
    pub fn acquire(&self, timeout: Duration) -> Result<Guard<'_, T>> {
        let token = &self.0.object;
        // SAFETY: the handle is live.
        unsafe { self.0.guard(sys::umsh_acquire(token.raw, nanoseconds(timeout)), Hold::Token(token)) }
    }

    /// The elements, as the kernel's other argument.
    pub fn memory(&self) -> &GpuBinding<T> {
        &self.0.memory
    }

    /// Waits for the work now on the queue, and gives the elements back whoever's turn it is. A failure
    /// returns the token.
    pub fn into_binding(self, timeout: Duration) -> Result<Binding<T>, Failed<Self>> {
        self.0.into_binding(timeout, Self)
    }
}

/// Elements that any thread of either side can lock. It is not recursive, and a panic does not poison it.
#[derive(Debug)]
pub struct Mutex<T>(Guarded<sys::umsh_mutex, T>);

impl<T> Mutex<T> {
    /// Puts `binding` under a mutex. A failure, as for memory that no running kernel can share, returns it.
    pub fn new(binding: Binding<T>) -> Result<Self, Failed<Binding<T>>> {
        // SAFETY: the call gives a new object.
        let mutex = Self(unsafe {
            Guarded::new(binding, |context, options, to| sys::umsh_mutex_create(context, options, to))?
        });
        // Unlocking sends what the CPU wrote to memory, where a kernel that locks first expects it.
        drop(mutex.lock(Duration::ZERO).expect("a new mutex is free"));
        Ok(mutex)
    }

    /// Waits for the mutex and takes it, until the guard is dropped.
    #[inline]
    pub fn lock(&self, timeout: Duration) -> Result<Guard<'_, T>> {
        let mutex = &self.0.object;
        // SAFETY: the handle is live.
        unsafe { self.0.guard(sys::umsh_lock(mutex.raw, nanoseconds(timeout)), Hold::Mutex(mutex)) }
    }

    /// The elements, as the kernel's other argument.
    pub fn memory(&self) -> &GpuBinding<T> {
        &self.0.memory
    }

    /// Waits for the work now on the queue, and gives the elements back. A failure returns the mutex.
    pub fn into_binding(self, timeout: Duration) -> Result<Binding<T>, Failed<Self>> {
        self.0.into_binding(timeout, Self)
    }
}

kernel_argument!(Token, 0.object);
kernel_argument!(Mutex, 0.object);
impl<T> Control for Token<T> {}
impl<T> Control for Mutex<T> {}

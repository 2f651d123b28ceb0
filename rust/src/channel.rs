// SPDX-License-Identifier: Apache-2.0
use crate::call::{create, nanoseconds, report};
use crate::object::{kernel_argument, Object};
use crate::{sys, Context, Control, Error, Failed, Plain, Result};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::{self, align_of, size_of, MaybeUninit};
use std::time::Duration;

/// Options of a [`Sender`] or a [`Receiver`], as in `umsh_channel_options`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ChannelOptions {
    /// The messages that it holds, rounded up to a power of two. Default: by their size.
    pub capacity: usize,
    /// Default: tagged up to 4 KiB a message, and plain above. Only plain slots can be used in place.
    pub format: sys::umsh_slot_format,
    /// Saves an atomic operation a send. In a kernel, one team at a time may then send.
    pub single_sender: bool,
}

/// The CPU's end of a channel. Dropping it closes the channel.
#[derive(Debug)]
struct End<T> {
    object: Object<sys::umsh_channel>,
    messages: PhantomData<T>,
}

impl<T> End<T> {
    /// The library aligns plain slots as their size allows, up to a line.
    const SLOTS_ARE_ALIGNED: () = assert!(
        align_of::<T>() <= sys::UMSH_LINE as usize,
        "a message that is used in place can be aligned to 128 bytes at most"
    );

    fn new(context: &Context, direction: sys::umsh_direction, options: &ChannelOptions) -> Result<Self> {
        let options = sys::umsh_channel_options {
            capacity: options.capacity,
            format: options.format,
            single_sender: options.single_sender.into(),
            ..Default::default()
        };
        // SAFETY: the call gives a new object.
        let object = unsafe {
            Object::create(context, |to| {
                sys::umsh_channel_create(context.as_raw(), direction, size_of::<T>(), &options, to)
            })?
        };
        Ok(Self { object, messages: PhantomData })
    }

    #[inline]
    fn borrow_slot(&self, timeout: Duration) -> Result<*mut T> {
        let () = Self::SLOTS_ARE_ALIGNED;
        // SAFETY: it only writes the address.
        Ok(create(|to| unsafe { sys::umsh_borrow(self.object.raw, nanoseconds(timeout), to) })?.cast())
    }

    fn close(&self) -> Result<()> {
        // SAFETY: the handle is live.
        Error::check(unsafe { sys::umsh_channel_close(self.object.raw) })
    }
}

impl<T> Drop for End<T> {
    fn drop(&mut self) {
        let _ = self.close(); // It fails only in a forked child, which has nothing to close.
    }
}

/// Runs `work`, and `undo` if that panics.
fn on_panic<R>(undo: impl FnMut(), work: impl FnOnce() -> R) -> R {
    struct Undo<F: FnMut()>(F);
    impl<F: FnMut()> Drop for Undo<F> {
        fn drop(&mut self) {
            self.0();
        }
    }
    let undo = Undo(undo);
    let result = work();
    mem::forget(undo);
    result
}

/// A bounded queue of messages to a running kernel. Any number of threads may send at once.
///
/// Dropping it closes the channel: the kernel receives what was sent, and then `UMSH_CLOSED`.
#[derive(Debug)]
pub struct Sender<T>(End<T>);

impl<T: Plain> Sender<T> {
    /// Creates a channel for messages of 1 byte to 1 GiB.
    pub fn new(context: &Context, options: &ChannelOptions) -> Result<Self> {
        End::new(context, sys::UMSH_TO_GPU, options).map(Self)
    }

    /// Copies a message in. It waits while the channel is full.
    #[inline]
    pub fn send(&self, message: &T, timeout: Duration) -> Result<()> {
        let message = (message as *const T).cast();
        // SAFETY: the message has that size, and no padding.
        Error::check(unsafe {
            sys::umsh_send(self.0.object.raw, message, size_of::<T>(), nanoseconds(timeout))
        })
    }

    /// Like [`send`](Self::send), but carries only the message's own bytes, and may skip a fence.
    #[inline]
    pub fn send_relaxed(&self, message: &T, timeout: Duration) -> Result<()> {
        let message = (message as *const T).cast();
        // SAFETY: as above.
        Error::check(unsafe {
            sys::umsh_send_relaxed(self.0.object.raw, message, size_of::<T>(), nanoseconds(timeout))
        })
    }

    /// Sends `messages` in order. A failure tells how many went.
    #[inline]
    pub fn send_batch(&self, messages: &[T], timeout: Duration) -> Result<(), Failed<usize>> {
        let (first, count, mut sent) = (messages.as_ptr().cast(), messages.len(), 0);
        // SAFETY: as above.
        Error::check(unsafe {
            sys::umsh_send_batch(
                self.0.object.raw,
                first,
                size_of::<T>(),
                count,
                nanoseconds(timeout),
                &mut sent,
            )
        })
        .map_err(|error| Failed { error, value: sent })
    }

    /// Waits for a plain slot, lets `fill` write the message there, and sends it. The slot starts with zeros
    /// or an earlier message. If `fill` panics, nothing more arrives, and the channel is cancelled.
    #[inline]
    pub fn send_in_place<R>(&mut self, timeout: Duration, fill: impl FnOnce(&mut T) -> R) -> Result<R> {
        let slot = self.0.borrow_slot(timeout)?;
        // SAFETY: nobody else has the slot until it is published, and any bytes are valid for a plain type.
        let result = on_panic(|| drop(self.cancel()), || fill(unsafe { &mut *slot }));
        // SAFETY: the reference has ended.
        Error::check(unsafe { sys::umsh_publish(self.0.object.raw, slot.cast()) })?;
        Ok(result)
    }

    /// Ends the stream, as dropping the sender does.
    pub fn close(&self) -> Result<()> {
        self.0.close()
    }
}

type Receive = unsafe extern "C" fn(*mut sys::umsh_channel, *mut c_void, usize, u64) -> sys::umsh_status;

/// A bounded queue of messages from a running kernel. Threads may share it: one of them gets each message.
///
/// Dropping it closes the channel: the kernel gets `UMSH_CLOSED` when it next looks for room.
#[derive(Debug)]
pub struct Receiver<T>(End<T>);

impl<T: Plain> Receiver<T> {
    /// Creates a channel for messages of 1 byte to 1 GiB.
    pub fn new(context: &Context, options: &ChannelOptions) -> Result<Self> {
        End::new(context, sys::UMSH_TO_CPU, options).map(Self)
    }

    /// Waits for a message. After the last one of a closed channel it gives
    /// [`Closed`](crate::Status::Closed).
    #[inline]
    pub fn receive(&self, timeout: Duration) -> Result<T> {
        let mut message = MaybeUninit::<T>::uninit();
        // SAFETY: the call fills the message if it succeeds.
        unsafe {
            self.receive_by(sys::umsh_receive, message.as_mut_ptr(), timeout)?;
            Ok(message.assume_init())
        }
    }

    /// Like [`receive`](Self::receive), without moving the message afterwards. A failure may overwrite it
    /// too.
    #[inline]
    pub fn receive_into(&self, message: &mut T, timeout: Duration) -> Result<()> {
        // SAFETY: it is a reference.
        unsafe { self.receive_by(sys::umsh_receive, message, timeout) }
    }

    /// Like [`receive_into`](Self::receive_into), but carries only the message's own bytes, and may skip a
    /// fence.
    #[inline]
    pub fn receive_relaxed_into(&self, message: &mut T, timeout: Duration) -> Result<()> {
        // SAFETY: it is a reference.
        unsafe { self.receive_by(sys::umsh_receive_relaxed, message, timeout) }
    }

    /// `message` must be writable.
    #[inline]
    unsafe fn receive_by(&self, call: Receive, message: *mut T, timeout: Duration) -> Result<()> {
        // SAFETY: the message has that size, and any bytes are valid for a plain type.
        Error::check(unsafe { call(self.0.object.raw, message.cast(), size_of::<T>(), nanoseconds(timeout)) })
    }

    /// Waits for one message, takes those that are there and fit in `buffer`, and returns them. The rest of
    /// the buffer may be overwritten too.
    #[inline]
    pub fn receive_batch<'a>(&self, buffer: &'a mut [T], timeout: Duration) -> Result<&'a mut [T]> {
        let (raw, first, room) = (self.0.object.raw, buffer.as_mut_ptr().cast(), buffer.len());
        // SAFETY: the buffer has that room, and any bytes are valid for a plain type.
        let count = report(|count| unsafe {
            sys::umsh_receive_batch(raw, first, size_of::<T>(), room, nanoseconds(timeout), count)
        })?;
        Ok(&mut buffer[..count])
    }

    /// Waits for a message in a plain slot, lets `read` see it there, and frees the slot, after a panic too.
    #[inline]
    pub fn receive_in_place<R>(&mut self, timeout: Duration, read: impl FnOnce(&T) -> R) -> Result<R> {
        let slot = self.0.borrow_slot(timeout)?;
        // SAFETY: it runs once the reference has ended.
        let give_back = || Error::check(unsafe { sys::umsh_return(self.0.object.raw, slot.cast()) });
        // SAFETY: no kernel has the slot until it is given back, and any bytes are valid for a plain type.
        let result = on_panic(|| drop(give_back()), || read(unsafe { &*slot }));
        give_back()?;
        Ok(result)
    }

    /// Tells the kernel to stop sending, as dropping the receiver does. What it has sent can still be
    /// received.
    pub fn close(&self) -> Result<()> {
        self.0.close()
    }
}

kernel_argument!(Sender, 0.object);
kernel_argument!(Receiver, 0.object);
impl<T> Control for Sender<T> {}
impl<T> Control for Receiver<T> {}

// SPDX-License-Identifier: Apache-2.0
use crate::sys;
use std::ffi::CStr;
use std::fmt;
use std::os::raw::c_char;

macro_rules! statuses {
    ($($(#[$doc:meta])* $name:ident = $constant:ident,)*) => {
        /// The kind of an [`Error`].
        #[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
        #[non_exhaustive]
        pub enum Status {
            $($(#[$doc])* $name,)*
            /// A status that the library gained after this crate was written.
            Other,
        }

        impl Status {
            fn of(status: sys::umsh_status) -> Self {
                match status {
                    $(sys::$constant => Self::$name,)*
                    _ => Self::Other,
                }
            }
        }
    };
}

statuses! {
    /// An argument or option is out of range or unknown.
    InvalidArgument = UMSH_INVALID_ARGUMENT,
    /// The call does not fit the object's state.
    InvalidState = UMSH_INVALID_STATE,
    /// This device, driver or build cannot do what was asked.
    Unsupported = UMSH_UNSUPPORTED,
    /// The vendor's runtime is not installed.
    RuntimeMissing = UMSH_RUNTIME_MISSING,
    /// There is no such device.
    NoDevice = UMSH_NO_DEVICE,
    /// The budget, a device limit or an allocation was exceeded.
    OutOfMemory = UMSH_OUT_OF_MEMORY,
    /// The deadline passed. Nothing was changed or lost.
    Timeout = UMSH_TIMEOUT,
    /// The wait was cancelled.
    Cancelled = UMSH_CANCELLED,
    /// The channel is closed and, for a receiver, empty.
    Closed = UMSH_CLOSED,
    /// A kernel faulted or the device was reset.
    DeviceLost = UMSH_DEVICE_LOST,
    /// The process that shared the object has ended.
    PeerGone = UMSH_PEER_GONE,
    /// The object was inherited through `fork`.
    Forked = UMSH_FORKED,
    /// Shared memory is corrupt, or of another kind or version.
    BadLayout = UMSH_BAD_LAYOUT,
    /// A system call failed.
    SystemError = UMSH_SYSTEM_ERROR,
    /// The vendor's runtime failed.
    DriverError = UMSH_DRIVER_ERROR,
}

/// A failed call, with the library's account of it.
#[derive(Clone, Debug)]
pub struct Error {
    status: sys::umsh_status,
    message: String,
}

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Turns the status of a call in [`sys`] into a result. Call it at once, on the same thread.
    #[inline]
    pub fn check(status: sys::umsh_status) -> Result<()> {
        if status == sys::UMSH_OK {
            Ok(())
        } else {
            Err(Self::last(status))
        }
    }

    #[cold]
    fn last(status: sys::umsh_status) -> Self {
        // SAFETY: the message lasts until this thread's next failure.
        Self { status, message: unsafe { text(sys::umsh_error_message()) } }
    }

    pub(crate) fn invalid_argument(message: String) -> Self {
        Self { status: sys::UMSH_INVALID_ARGUMENT, message }
    }

    /// What kind of failure it is.
    pub fn status(&self) -> Status {
        Status::of(self.status)
    }

    /// The cause, the figures and the vendor's code.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: every status has a static name.
        let name = unsafe { text(sys::umsh_status_name(self.status)) };
        write!(formatter, "{name}: {}", self.message)
    }
}

impl std::error::Error for Error {}

/// An [`Error`], with what the failed call would otherwise have lost. `?` turns it into the error alone.
pub struct Failed<T> {
    /// Why the call failed.
    pub error: Error,
    /// What the call was given or had done, as its description says.
    pub value: T,
}

impl<T> From<Failed<T>> for Error {
    fn from(failed: Failed<T>) -> Self {
        failed.error
    }
}

impl<T> fmt::Debug for Failed<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Failed").field("error", &self.error).finish_non_exhaustive()
    }
}

impl<T> fmt::Display for Failed<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(formatter)
    }
}

impl<T> std::error::Error for Failed<T> {}

/// Copies `string`, which must be a live C string.
pub(crate) unsafe fn text(string: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned()
}

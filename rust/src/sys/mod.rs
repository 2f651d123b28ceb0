// SPDX-License-Identifier: Apache-2.0
//! The whole C interface under its own names: `umsh/umsh.h`, `umsh/cuda.h` and `umsh/opencl.h`, which
//! document it. A struct's `default()` is all zeros but for `struct_size`.
#![allow(missing_docs, non_camel_case_types)]

mod enumerations;
mod functions;
mod structs;

pub use enumerations::*;
pub use functions::*;
pub use structs::*;

use std::os::raw::{c_char, c_int, c_void};

pub const UMSH_VERSION_MAJOR: u32 = 1;
pub const UMSH_VERSION_MINOR: u32 = 0;
pub const UMSH_VERSION_PATCH: u32 = 0;
pub const UMSH_WHOLE: usize = usize::MAX;
pub const UMSH_FOREVER: u64 = u64::MAX;
pub const UMSH_MILLISECOND: u64 = 1_000_000;
pub const UMSH_SECOND: u64 = 1_000_000_000;
pub const UMSH_NO_SPIN: u64 = 1;
pub const UMSH_NO_POOL: u64 = 1;
pub const UMSH_MAX_DIMENSIONS: u32 = 64;
pub const UMSH_LAYOUT_VERSION: u32 = 1;
pub const UMSH_LINE: u32 = 128;
pub const UMSH_MAX_MESSAGE: u32 = 1 << 30;
pub const UMSH_MAX_CAPACITY_LOG2: u32 = 24;

pub type umsh_object = c_void;
pub type umsh_queue = *mut c_void;
pub type umsh_event = *mut c_void;
pub type umsh_log_callback =
    Option<unsafe extern "C" fn(data: *mut c_void, level: umsh_log_level, message: *const c_char)>;
pub type umsh_progress_callback =
    Option<unsafe extern "C" fn(data: *mut c_void, done: u64, total: u64) -> c_int>;
pub type umsh_release_callback = Option<unsafe extern "C" fn(data: *mut c_void)>;

macro_rules! opaque {
    ($($name:ident),*) => {$(
        #[repr(C)]
        #[derive(Debug)]
        pub struct $name([u8; 0], std::marker::PhantomData<(*mut u8, std::marker::PhantomPinned)>);
    )*};
}

opaque!(umsh_context, umsh_memory, umsh_signal, umsh_token, umsh_mutex, umsh_channel, umsh_gpu_l2);
opaque!(_cl_command_queue, _cl_context, _cl_device_id, _cl_kernel, CUctx_st, CUstream_st, DLManagedTensor);

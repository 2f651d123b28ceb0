// SPDX-License-Identifier: Apache-2.0
//! Memory shared between a CPU and a GPU, through libumsh. [`sys`] declares the whole C interface, and the
//! rest is a safe layer over its main parts.
//!
//! | Type | For |
//! |---|---|
//! | [`Context`] | A device, and the queue that its kernels run on |
//! | [`Binding`], [`GpuBinding`] | Memory that changes hands between kernels. Only the first is a slice |
//! | [`Token`], [`Mutex`] | Memory that changes hands while a kernel runs. Only their guards are slices |
//! | [`Sender`], [`Receiver`] | Typed messages to and from a running kernel |
//! | [`Signal`] | A rising counter |
//!
//! Launching a kernel is `unsafe`, and [`KernelArgument`] lists what it promises. After that, anything
//! may be dropped or leaked at any time, in any order and on any thread.
//!
//! A timeout of [`Duration::ZERO`] tries once, and one of [`Duration::MAX`] never expires.
//!
//! [`Duration::ZERO`]: std::time::Duration::ZERO
//! [`Duration::MAX`]: std::time::Duration::MAX
#![warn(missing_docs, missing_debug_implementations, unsafe_op_in_unsafe_fn)]
#![warn(clippy::undocumented_unsafe_blocks)]

mod binding;
mod call;
mod channel;
mod context;
mod error;
mod file;
mod guarded;
mod object;
mod plain;
mod signal;
pub mod sys;

pub use binding::{BindOptions, Binding, GpuBinding};
pub use channel::{ChannelOptions, Receiver, Sender};
pub use context::{Context, Device, OpenCl, OpenOptions};
pub use error::{Error, Failed, Result, Status};
pub use file::LoadOptions;
pub use guarded::{Guard, Mutex, Token};
pub use object::{Control, KernelArgument};
pub use plain::Plain;
pub use signal::{Signal, ToCpu, ToGpu};

#[cfg(doctest)]
#[doc = include_str!("misuses.md")]
struct Misuses;

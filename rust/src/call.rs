// SPDX-License-Identifier: Apache-2.0
//! The C interface's ways of passing things.
use crate::{sys, Error, Result};
use std::ffi::CString;
use std::ptr;
use std::time::Duration;

/// Whatever passes 584 years is `UMSH_FOREVER`.
#[inline]
pub(crate) fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(sys::UMSH_FOREVER)
}

pub(crate) fn c_string(bytes: &[u8], name: &str) -> Result<CString> {
    CString::new(bytes).map_err(|error| {
        Error::invalid_argument(format!("{name} has a NUL at byte {}", error.nul_position()))
    })
}

/// For a call that fills in a value.
#[inline]
pub(crate) fn report<T: Default>(fill: impl FnOnce(&mut T) -> sys::umsh_status) -> Result<T> {
    let mut report = T::default();
    Error::check(fill(&mut report))?;
    Ok(report)
}

/// For a call that gives a pointer.
#[inline]
pub(crate) fn create<T>(call: impl FnOnce(&mut *mut T) -> sys::umsh_status) -> Result<*mut T> {
    let mut pointer = ptr::null_mut();
    Error::check(call(&mut pointer))?;
    Ok(pointer)
}

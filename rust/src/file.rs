// SPDX-License-Identifier: Apache-2.0
use crate::call::c_string;
use crate::object::Object;
use crate::{sys, BindOptions, Binding, Context, Error, Plain, Result};
use std::ffi::CString;
use std::mem::size_of;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Options of [`Binding::from_file`] and [`Binding::load_file`], as in `umsh_load_options`.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoadOptions {
    /// Default: chosen for each part of the file.
    pub method: sys::umsh_load_method,
    /// The most threads, up to 64. Default: up to 32.
    pub threads: u32,
}

impl LoadOptions {
    fn raw(&self) -> sys::umsh_load_options {
        sys::umsh_load_options { method: self.method, threads: self.threads, ..Default::default() }
    }
}

fn c_path(path: &Path) -> Result<CString> {
    c_string(path.as_os_str().as_bytes(), "the path")
}

impl<T: Plain> Binding<T> {
    /// Binds and loads a whole file at once. Its size must be a whole number of elements.
    pub fn from_file(
        context: &Context,
        path: impl AsRef<Path>,
        bind_options: &BindOptions,
        load_options: &LoadOptions,
    ) -> Result<Self> {
        let name = c_path(path.as_ref())?;
        let range =
            sys::umsh_file_range { path: name.as_ptr(), length: sys::UMSH_WHOLE, ..Default::default() };
        let (bind, load) = (bind_options.for_elements::<T>(), load_options.raw());
        // SAFETY: the path outlives the call.
        let object = unsafe {
            Object::create(context, |to| {
                sys::umsh_bind_files(context.as_raw(), sys::UMSH_WHOLE, &bind, &range, 1, &load, to)
            })?
        };
        // SAFETY: the handle is live.
        let size = unsafe { sys::umsh_binding_size(object.raw) };
        if size.checked_rem(size_of::<T>()) != Some(0) {
            return Err(Error::invalid_argument(format!(
                "{} has {size} bytes, which is no whole number of elements of {}",
                path.as_ref().display(),
                size_of::<T>()
            )));
        }
        // SAFETY: the file filled the binding, and any bytes are valid for a plain type.
        Ok(unsafe { Self::adopt(object, size / size_of::<T>()) })
    }

    /// Fills a range of elements from byte `file_offset` of a file. A refused range or path changes nothing.
    /// After a failed read the range holds some of the old bytes and some of the file's.
    pub fn load_file(
        &mut self,
        elements: Range<usize>,
        path: impl AsRef<Path>,
        file_offset: u64,
        options: &LoadOptions,
    ) -> Result<()> {
        if self.get(elements.clone()).is_none() {
            let message = format!("the elements {elements:?} lie outside the binding's {}", self.len());
            return Err(Error::invalid_argument(message));
        }
        let (offset, length) = (elements.start * size_of::<T>(), elements.len() * size_of::<T>());
        let name = c_path(path.as_ref())?;
        // SAFETY: no slice is out, and any bytes are valid for a plain type.
        Error::check(unsafe {
            sys::umsh_load_file(self.as_raw(), offset, name.as_ptr(), file_offset, length, &options.raw())
        })
    }
}

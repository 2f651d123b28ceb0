// SPDX-License-Identifier: Apache-2.0
//! As much of OpenCL as it takes to build and launch a kernel. Any OpenCL crate can take its place.
use std::error::Error;
use std::ffi::{c_void, CString};
use std::os::raw::c_char;
use std::ptr::{null, null_mut};
use umsh::sys::{_cl_context, _cl_device_id, _cl_kernel, umsh_opencl_set_arg};
use umsh::{Context, KernelArgument};

#[link(name = "OpenCL")]
extern "C" {
    fn clCreateProgramWithSource(
        context: *mut _cl_context,
        count: u32,
        strings: *const *const c_char,
        lengths: *const usize,
        code: *mut i32,
    ) -> *mut c_void;
    fn clBuildProgram(
        program: *mut c_void,
        count: u32,
        devices: *const *mut _cl_device_id,
        options: *const c_char,
        callback: *const c_void,
        data: *mut c_void,
    ) -> i32;
    fn clReleaseProgram(program: *mut c_void) -> i32;
    fn clCreateKernel(program: *mut c_void, name: *const c_char, code: *mut i32) -> *mut _cl_kernel;
    fn clReleaseKernel(kernel: *mut _cl_kernel) -> i32;
    fn clEnqueueNDRangeKernel(
        queue: *mut c_void,
        kernel: *mut _cl_kernel,
        dimensions: u32,
        offsets: *const usize,
        sizes: *const usize,
        group_sizes: *const usize,
        event_count: u32,
        events: *const c_void,
        event: *mut c_void,
    ) -> i32;
    fn clFlush(queue: *mut c_void) -> i32;
}

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn check(code: i32, call: &str) -> Result<()> {
    if code == 0 {
        Ok(())
    } else {
        Err(format!("{call}: OpenCL error {code}").into())
    }
}

pub struct Program {
    raw: *mut c_void,
    context: Context,
}

// SAFETY: OpenCL's calls on a program are thread-safe.
unsafe impl Send for Program {}
// SAFETY: and each launch sets the arguments of a kernel of its own.
unsafe impl Sync for Program {}

impl Program {
    /// The library supplies the device headers as a first string, and the options to build them with.
    pub fn build(context: &Context, source: &str) -> Result<Self> {
        let opencl = context.opencl()?;
        let source = CString::new(source)?;
        let strings = [opencl.source.as_ptr(), source.as_ptr()];
        let mut code = 0;
        // SAFETY: the handles and the strings outlive the calls.
        unsafe {
            let raw = clCreateProgramWithSource(opencl.context, 2, strings.as_ptr(), null(), &mut code);
            check(code, "clCreateProgramWithSource")?;
            let program = Self { raw, context: context.clone() };
            code = clBuildProgram(raw, 1, &opencl.device, opencl.build_options.as_ptr(), null(), null_mut());
            check(code, "clBuildProgram")?;
            Ok(program)
        }
    }

    /// Starts one thread of the kernel `name` on the context's queue.
    ///
    /// # Safety
    ///
    /// The arguments must come from the same context, and the kernel must use them as [`KernelArgument`]
    /// says.
    pub unsafe fn launch(&self, name: &str, arguments: &[&dyn KernelArgument]) -> Result<()> {
        let name = CString::new(name)?;
        let mut code = 0;
        let kernel = clCreateKernel(self.raw, name.as_ptr(), &mut code);
        check(code, "clCreateKernel")?;
        let result = self.enqueue(kernel, arguments);
        clReleaseKernel(kernel);
        result
    }

    unsafe fn enqueue(&self, kernel: *mut _cl_kernel, arguments: &[&dyn KernelArgument]) -> Result<()> {
        for (index, argument) in (0..).zip(arguments) {
            umsh::Error::check(umsh_opencl_set_arg(kernel, index, argument.as_raw()))?;
        }
        let queue = self.context.queue();
        let code = clEnqueueNDRangeKernel(queue, kernel, 1, null(), &1, &1, 0, null(), null_mut());
        check(code, "clEnqueueNDRangeKernel")?;
        check(clFlush(queue), "clFlush")
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: a queued kernel keeps its program alive.
        unsafe { clReleaseProgram(self.raw) };
    }
}

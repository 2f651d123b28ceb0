// SPDX-License-Identifier: Apache-2.0

use super::*;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_bind_options {
    pub struct_size: usize,
    pub purpose: umsh_purpose,
    pub route: umsh_route,
    pub attributes: umsh_attributes,
    pub alignment: usize,
    pub zeroed: u32,
    pub exportable: umsh_export_kind,
    pub progress: umsh_progress_callback,
    pub progress_data: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_binding_report {
    pub struct_size: usize,
    pub size: usize,
    pub alignment: usize,
    pub huge_bytes: usize,
    pub requested: umsh_attributes,
    pub effective: umsh_attributes,
    pub page_size_source: umsh_source,
    pub cpu_cache_source: umsh_source,
    pub gpu_cache_source: umsh_source,
    pub coherency_source: umsh_source,
    pub route: umsh_route,
    pub scope: umsh_scope,
    pub evidence: umsh_evidence,
    pub same_backing: umsh_backing,
    pub backing_method: *const c_char,
    pub direct_io: u32,
    pub zeroed: u32,
    pub read_only: u32,
    pub extension: umsh_extension,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct umsh_attributes {
    pub page_size: umsh_page_size,
    pub cpu_cache: umsh_cpu_cache,
    pub gpu_cache: umsh_gpu_cache,
    pub coherency: umsh_coherency,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct umsh_purpose {
    pub direction: umsh_direction,
    pub scope: umsh_scope,
    pub access: umsh_access,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_device_report {
    pub struct_size: usize,
    pub id: [c_char; 32],
    pub name: [c_char; 128],
    pub driver: [c_char; 128],
    pub backend: umsh_backend,
    pub kind: umsh_device_kind,
    pub platform: umsh_platform,
    pub unified: u32,
    pub vendor_id: u32,
    pub pci_id: u32,
    pub architecture: u32,
    pub native_atomics: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_open_options {
    pub struct_size: usize,
    pub device: *const c_char,
    pub cuda_context: *mut c_void,
    pub opencl_context: *mut c_void,
    pub log: umsh_log_callback,
    pub log_data: *mut c_void,
    pub spin_ns: u64,
    pub pool_limit: u64,
    pub allow_observed: u32,
    pub reserved: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_control_report {
    pub struct_size: usize,
    pub scope: umsh_scope,
    pub evidence: umsh_evidence,
    pub scope_limit: *const c_char,
    pub kernel_wait_limit_ns: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_signal_options {
    pub struct_size: usize,
    pub scope: umsh_scope,
    pub exportable: u32,
    pub initial_value: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_guard_options {
    pub struct_size: usize,
    pub scope: umsh_scope,
    pub reserved: u32,
    pub memory: *mut umsh_memory,
    pub offset: usize,
    pub length: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_channel_options {
    pub struct_size: usize,
    pub capacity: usize,
    pub scope: umsh_scope,
    pub format: umsh_slot_format,
    pub single_sender: u32,
    pub exportable: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_channel_report {
    pub struct_size: usize,
    pub message_size: usize,
    pub capacity: usize,
    pub direction: umsh_direction,
    pub format: umsh_slot_format,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_dlpack_options {
    pub struct_size: usize,
    pub offset: usize,
    pub shape: *const i64,
    pub strides: *const i64,
    pub dimensions: u32,
    pub side: umsh_side,
    pub type_code: u32,
    pub type_bits: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_extension_report {
    pub struct_size: usize,
    pub name: *const c_char,
    pub supplies: *const c_char,
    pub available: u32,
    pub reserved: u32,
    pub refusal: [c_char; 512],
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_load_report {
    pub struct_size: usize,
    pub method: umsh_load_method,
    pub threads: u32,
    pub buffered_bytes: u64,
    pub mapped_bytes: u64,
    pub direct_bytes: u64,
    pub staged_bytes: u64,
    pub fallback: [c_char; 256],
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_load_options {
    pub struct_size: usize,
    pub method: umsh_load_method,
    pub threads: u32,
    pub progress: umsh_progress_callback,
    pub progress_data: *mut c_void,
    pub report: *mut umsh_load_report,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_file_range {
    pub struct_size: usize,
    pub memory: *mut umsh_memory,
    pub offset: usize,
    pub path: *const c_char,
    pub file_offset: u64,
    pub length: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_map_options {
    pub struct_size: usize,
    pub progress: umsh_progress_callback,
    pub progress_data: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_plan_report {
    pub struct_size: usize,
    pub platform: umsh_platform,
    pub route: umsh_route,
    pub attributes: umsh_attributes,
    pub scope: umsh_scope,
    pub evidence: umsh_evidence,
    pub cpu_read: umsh_read_mode,
    pub cpu_write: umsh_write_mode,
    pub gpu_read: umsh_read_mode,
    pub gpu_write: umsh_write_mode,
    pub scope_limit: *const c_char,
    pub advice: *const c_char,
    pub kernel_wait_limit_ns: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_policy_report {
    pub struct_size: usize,
    pub evidence: umsh_evidence,
    pub scope: umsh_scope,
    pub implementation: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_read_options {
    pub struct_size: usize,
    pub mode: umsh_read_mode,
    pub threads: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_write_options {
    pub struct_size: usize,
    pub mode: umsh_write_mode,
    pub threads: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_usage_report {
    pub struct_size: usize,
    pub budget: u64,
    pub bound: u64,
    pub pooled: u64,
    pub awaiting_release: u64,
    pub bindings: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_import_options {
    pub struct_size: usize,
    pub kind: umsh_import_kind,
    pub fd: i32,
    pub address: *mut c_void,
    pub offset: u64,
    pub size: usize,
    pub purpose: umsh_purpose,
    pub route: umsh_route,
    pub read_only: u32,
    pub reserved: u32,
    pub release: umsh_release_callback,
    pub release_data: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_attach_options {
    pub struct_size: usize,
    pub side: umsh_side,
    pub scope: umsh_scope,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct umsh_descriptor {
    pub version: u32,
    pub kind: u32,
    pub flags: u32,
    pub message_size: u32,
    pub capacity_log2: u32,
    pub poll_ns: u32,
    pub wait_limit_ns: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct umsh_handle {
    pub descriptor: umsh_descriptor,
    pub shared: u64,
    pub own: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_cuda_report {
    pub struct_size: usize,
    pub context: *mut CUctx_st,
    pub stream: *mut CUstream_st,
    pub ordinal: i32,
    pub reserved: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct umsh_opencl_report {
    pub struct_size: usize,
    pub context: *mut _cl_context,
    pub device: *mut _cl_device_id,
    pub queue: *mut _cl_command_queue,
    pub source: *const c_char,
    pub build_options: *const c_char,
}

macro_rules! default_to_their_size {
    ($($name:ident),*) => {$(
        impl Default for $name {
            #[inline]
            fn default() -> Self {
                // SAFETY: every field is a number, a raw pointer or an optional function, or is made of them.
                Self { struct_size: std::mem::size_of::<Self>(), ..unsafe { std::mem::zeroed() } }
            }
        }
    )*};
}

default_to_their_size!(
    umsh_attach_options,
    umsh_bind_options,
    umsh_binding_report,
    umsh_channel_options,
    umsh_channel_report,
    umsh_control_report,
    umsh_cuda_report,
    umsh_device_report,
    umsh_dlpack_options,
    umsh_extension_report,
    umsh_file_range,
    umsh_guard_options,
    umsh_import_options,
    umsh_load_options,
    umsh_load_report,
    umsh_map_options,
    umsh_open_options,
    umsh_opencl_report,
    umsh_plan_report,
    umsh_policy_report,
    umsh_read_options,
    umsh_signal_options,
    umsh_usage_report,
    umsh_write_options
);

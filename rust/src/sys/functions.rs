// SPDX-License-Identifier: Apache-2.0

use super::*;

// umsh/memory.h
extern "C" {
    pub fn umsh_bind(
        context: *mut umsh_context,
        size: usize,
        options: *const umsh_bind_options,
        memory: *mut *mut umsh_memory,
    ) -> umsh_status;
    pub fn umsh_unbind(memory: *mut umsh_memory);
    pub fn umsh_binding_info(memory: *const umsh_memory, report: *mut umsh_binding_report) -> umsh_status;
    pub fn umsh_binding_size(memory: *const umsh_memory) -> usize;
    pub fn umsh_host_pointer(memory: *const umsh_memory) -> *mut c_void;
    pub fn umsh_device_pointer(memory: *const umsh_memory, pointer: *mut *mut c_void) -> umsh_status;
    pub fn umsh_hand_to_gpu(
        memory: *const umsh_memory,
        offset: usize,
        length: usize,
        queue: umsh_queue,
    ) -> umsh_status;
    pub fn umsh_hand_to_cpu(
        memory: *const umsh_memory,
        offset: usize,
        length: usize,
        queue: umsh_queue,
        timeout_ns: u64,
    ) -> umsh_status;
    pub fn umsh_discard(
        memory: *const umsh_memory,
        offset: usize,
        length: usize,
        queue: umsh_queue,
        timeout_ns: u64,
    ) -> umsh_status;
}

// umsh/core.h
extern "C" {
    pub fn umsh_version() -> *const c_char;
    pub fn umsh_status_name(status: umsh_status) -> *const c_char;
    pub fn umsh_error_message() -> *const c_char;
}

// umsh/context.h
extern "C" {
    pub fn umsh_device_count(count: *mut usize) -> umsh_status;
    pub fn umsh_device_info(index: usize, report: *mut umsh_device_report) -> umsh_status;
    pub fn umsh_open(options: *const umsh_open_options, context: *mut *mut umsh_context) -> umsh_status;
    pub fn umsh_close(context: *mut umsh_context);
    pub fn umsh_context_info(context: *const umsh_context, report: *mut umsh_device_report) -> umsh_status;
}

// umsh/control.h
extern "C" {
    pub fn umsh_control_info(
        context: *mut umsh_context,
        kind: umsh_control_kind,
        report: *mut umsh_control_report,
    ) -> umsh_status;
    pub fn umsh_cancel(object: *mut umsh_object) -> umsh_status;
    pub fn umsh_resume(object: *mut umsh_object) -> umsh_status;
    pub fn umsh_watch(object: *mut umsh_object, value: u64, fd: *mut c_int) -> umsh_status;
    pub fn umsh_control_memory(object: *const umsh_object) -> *const umsh_memory;
}

// umsh/channel.h
extern "C" {
    pub fn umsh_channel_create(
        context: *mut umsh_context,
        direction: umsh_direction,
        message_size: usize,
        options: *const umsh_channel_options,
        channel: *mut *mut umsh_channel,
    ) -> umsh_status;
    pub fn umsh_channel_destroy(channel: *mut umsh_channel);
    pub fn umsh_channel_info(channel: *const umsh_channel, report: *mut umsh_channel_report) -> umsh_status;
    pub fn umsh_channel_close(channel: *mut umsh_channel) -> umsh_status;
    pub fn umsh_send(
        channel: *mut umsh_channel,
        message: *const c_void,
        size: usize,
        timeout_ns: u64,
    ) -> umsh_status;
    pub fn umsh_send_relaxed(
        channel: *mut umsh_channel,
        message: *const c_void,
        size: usize,
        timeout_ns: u64,
    ) -> umsh_status;
    pub fn umsh_send_batch(
        channel: *mut umsh_channel,
        messages: *const c_void,
        size: usize,
        count: usize,
        timeout_ns: u64,
        sent: *mut usize,
    ) -> umsh_status;
    pub fn umsh_receive(
        channel: *mut umsh_channel,
        message: *mut c_void,
        size: usize,
        timeout_ns: u64,
    ) -> umsh_status;
    pub fn umsh_receive_relaxed(
        channel: *mut umsh_channel,
        message: *mut c_void,
        size: usize,
        timeout_ns: u64,
    ) -> umsh_status;
    pub fn umsh_receive_batch(
        channel: *mut umsh_channel,
        messages: *mut c_void,
        size: usize,
        count: usize,
        timeout_ns: u64,
        received: *mut usize,
    ) -> umsh_status;
    pub fn umsh_borrow(channel: *mut umsh_channel, timeout_ns: u64, slot: *mut *mut c_void) -> umsh_status;
    pub fn umsh_publish(channel: *mut umsh_channel, slot: *mut c_void) -> umsh_status;
    pub fn umsh_return(channel: *mut umsh_channel, slot: *mut c_void) -> umsh_status;
}

// umsh/destroy.h
extern "C" {
    pub fn umsh_destroy_after(object: *mut umsh_object, queue: umsh_queue) -> umsh_status;
    pub fn umsh_destroy_after_event(object: *mut umsh_object, event: umsh_event) -> umsh_status;
}

// umsh/dlpack.h
extern "C" {
    pub fn umsh_dlpack_export(
        memory: *const umsh_memory,
        options: *const umsh_dlpack_options,
        tensor: *mut *mut DLManagedTensor,
    ) -> umsh_status;
}

// umsh/extensions.h
extern "C" {
    pub fn umsh_extension_info(
        context: *const umsh_context,
        extension: umsh_extension,
        report: *mut umsh_extension_report,
    ) -> umsh_status;
    pub fn umsh_invalidate_only(memory: *mut umsh_memory, offset: usize, length: usize) -> umsh_status;
    pub fn umsh_flush_all_cpu_caches() -> umsh_status;
    pub fn umsh_gpu_l2_open(context: *mut umsh_context, l2: *mut *mut umsh_gpu_l2) -> umsh_status;
    pub fn umsh_gpu_l2_close(l2: *mut umsh_gpu_l2);
    pub fn umsh_gpu_l2_clean(l2: *mut umsh_gpu_l2) -> umsh_status;
    pub fn umsh_gpu_l2_clean_invalidate(l2: *mut umsh_gpu_l2) -> umsh_status;
}

// umsh/file.h
extern "C" {
    pub fn umsh_load_file(
        memory: *mut umsh_memory,
        offset: usize,
        path: *const c_char,
        file_offset: u64,
        length: usize,
        options: *const umsh_load_options,
    ) -> umsh_status;
    pub fn umsh_load_files(
        ranges: *const umsh_file_range,
        count: usize,
        options: *const umsh_load_options,
    ) -> umsh_status;
    pub fn umsh_bind_files(
        context: *mut umsh_context,
        size: usize,
        bind_options: *const umsh_bind_options,
        ranges: *const umsh_file_range,
        count: usize,
        load_options: *const umsh_load_options,
        memory: *mut *mut umsh_memory,
    ) -> umsh_status;
    pub fn umsh_map_file(
        context: *mut umsh_context,
        path: *const c_char,
        file_offset: u64,
        length: usize,
        options: *const umsh_map_options,
        memory: *mut *mut umsh_memory,
    ) -> umsh_status;
}

// umsh/mutex.h
extern "C" {
    pub fn umsh_mutex_create(
        context: *mut umsh_context,
        options: *const umsh_guard_options,
        mutex: *mut *mut umsh_mutex,
    ) -> umsh_status;
    pub fn umsh_mutex_destroy(mutex: *mut umsh_mutex);
    pub fn umsh_lock(mutex: *mut umsh_mutex, timeout_ns: u64) -> umsh_status;
    pub fn umsh_try_lock(mutex: *mut umsh_mutex) -> umsh_status;
    pub fn umsh_unlock(mutex: *mut umsh_mutex) -> umsh_status;
}

// umsh/names.h
extern "C" {
    pub fn umsh_platform_name(platform: umsh_platform) -> *const c_char;
    pub fn umsh_route_name(route: umsh_route) -> *const c_char;
    pub fn umsh_page_size_name(page_size: umsh_page_size) -> *const c_char;
    pub fn umsh_cpu_cache_name(cpu_cache: umsh_cpu_cache) -> *const c_char;
    pub fn umsh_gpu_cache_name(gpu_cache: umsh_gpu_cache) -> *const c_char;
    pub fn umsh_coherency_name(coherency: umsh_coherency) -> *const c_char;
    pub fn umsh_evidence_name(evidence: umsh_evidence) -> *const c_char;
    pub fn umsh_scope_name(scope: umsh_scope) -> *const c_char;
    pub fn umsh_source_name(source: umsh_source) -> *const c_char;
    pub fn umsh_backing_name(backing: umsh_backing) -> *const c_char;
    pub fn umsh_read_mode_name(mode: umsh_read_mode) -> *const c_char;
    pub fn umsh_write_mode_name(mode: umsh_write_mode) -> *const c_char;
}

// umsh/plan.h
extern "C" {
    pub fn umsh_plan(
        context: *mut umsh_context,
        options: *const umsh_bind_options,
        report: *mut umsh_plan_report,
    ) -> umsh_status;
    pub fn umsh_platform_plan(
        platform: umsh_platform,
        allow_observed: u32,
        options: *const umsh_bind_options,
        report: *mut umsh_plan_report,
    ) -> umsh_status;
}

// umsh/policy.h
extern "C" {
    pub fn umsh_read_policy(
        memory: *const umsh_memory,
        side: umsh_side,
        mode: umsh_read_mode,
        report: *mut umsh_policy_report,
    ) -> umsh_status;
    pub fn umsh_write_policy(
        memory: *const umsh_memory,
        side: umsh_side,
        mode: umsh_write_mode,
        report: *mut umsh_policy_report,
    ) -> umsh_status;
    pub fn umsh_read(
        memory: *const umsh_memory,
        offset: usize,
        buffer: *mut c_void,
        length: usize,
        options: *const umsh_read_options,
    ) -> umsh_status;
    pub fn umsh_write(
        memory: *mut umsh_memory,
        offset: usize,
        buffer: *const c_void,
        length: usize,
        options: *const umsh_write_options,
    ) -> umsh_status;
    pub fn umsh_flush(memory: *const umsh_memory, offset: usize, length: usize) -> umsh_status;
    pub fn umsh_invalidate(memory: *const umsh_memory, offset: usize, length: usize) -> umsh_status;
}

// umsh/pool.h
extern "C" {
    pub fn umsh_reserve(
        context: *mut umsh_context,
        size: usize,
        count: usize,
        options: *const umsh_bind_options,
    ) -> umsh_status;
    pub fn umsh_trim(context: *mut umsh_context, keep: usize) -> umsh_status;
    pub fn umsh_usage_info(context: *mut umsh_context, report: *mut umsh_usage_report) -> umsh_status;
}

// umsh/signal.h
extern "C" {
    pub fn umsh_signal_create(
        context: *mut umsh_context,
        direction: umsh_direction,
        options: *const umsh_signal_options,
        signal: *mut *mut umsh_signal,
    ) -> umsh_status;
    pub fn umsh_signal_destroy(signal: *mut umsh_signal);
    pub fn umsh_set(signal: *mut umsh_signal, value: u64) -> umsh_status;
    pub fn umsh_set_relaxed(signal: *mut umsh_signal, value: u64) -> umsh_status;
    pub fn umsh_wait(signal: *mut umsh_signal, value: u64, timeout_ns: u64) -> umsh_status;
    pub fn umsh_wait_relaxed(signal: *mut umsh_signal, value: u64, timeout_ns: u64) -> umsh_status;
    pub fn umsh_signal_value(signal: *const umsh_signal, value: *mut u64) -> umsh_status;
    pub fn umsh_enqueue_set(signal: *mut umsh_signal, value: u64, queue: umsh_queue) -> umsh_status;
    pub fn umsh_enqueue_wait(
        signal: *mut umsh_signal,
        value: u64,
        queue: umsh_queue,
        timeout_ns: u64,
    ) -> umsh_status;
    pub fn umsh_enqueue_wait_status(signal: *mut umsh_signal) -> umsh_status;
}

// umsh/share.h
extern "C" {
    pub fn umsh_import(
        context: *mut umsh_context,
        options: *const umsh_import_options,
        memory: *mut *mut umsh_memory,
    ) -> umsh_status;
    pub fn umsh_export(object: *const umsh_object, fd: *mut c_int) -> umsh_status;
    pub fn umsh_signal_attach(
        context: *mut umsh_context,
        fd: c_int,
        options: *const umsh_attach_options,
        signal: *mut *mut umsh_signal,
    ) -> umsh_status;
    pub fn umsh_channel_attach(
        context: *mut umsh_context,
        fd: c_int,
        options: *const umsh_attach_options,
        channel: *mut *mut umsh_channel,
    ) -> umsh_status;
}

// umsh/token.h
extern "C" {
    pub fn umsh_token_create(
        context: *mut umsh_context,
        first: umsh_side,
        options: *const umsh_guard_options,
        token: *mut *mut umsh_token,
    ) -> umsh_status;
    pub fn umsh_token_destroy(token: *mut umsh_token);
    pub fn umsh_acquire(token: *mut umsh_token, timeout_ns: u64) -> umsh_status;
    pub fn umsh_release(token: *mut umsh_token) -> umsh_status;
}

// umsh/cuda.h
extern "C" {
    pub fn umsh_cuda_info(context: *const umsh_context, report: *mut umsh_cuda_report) -> umsh_status;
    pub fn umsh_cuda_handle(object: *const umsh_object, handle: *mut umsh_handle) -> umsh_status;
}

// umsh/opencl.h
extern "C" {
    pub fn umsh_opencl_info(context: *const umsh_context, report: *mut umsh_opencl_report) -> umsh_status;
    pub fn umsh_opencl_set_arg(
        kernel: *mut _cl_kernel,
        index: u32,
        object: *const umsh_object,
    ) -> umsh_status;
}

// SPDX-License-Identifier: Apache-2.0

/// A Rust `enum` could not hold a value that a later library adds, so each is a number with named constants.
macro_rules! enumerations {
    ($($name:ident { $($constant:ident = $value:literal,)* })*) => {$(
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
        pub struct $name(pub std::os::raw::c_uint);
        $(pub const $constant: $name = $name($value);)*
    )*};
}

enumerations! {
    umsh_export_kind {
        UMSH_EXPORT_NONE = 0,
        UMSH_EXPORT_MEMFD = 1,
        UMSH_EXPORT_DMA_BUF = 2,
    }
    umsh_backing {
        UMSH_BACKING_UNVERIFIED = 0,
        UMSH_BACKING_YES = 1,
        UMSH_BACKING_NO = 2,
    }
    umsh_source {
        UMSH_SOURCE_UNKNOWN = 0,
        UMSH_SOURCE_EXPECTED = 1,
        UMSH_SOURCE_DOCUMENTED = 2,
        UMSH_SOURCE_READ_BACK = 3,
    }
    umsh_extension {
        UMSH_EXTENSION_NONE = 0,
        UMSH_EXTENSION_PAGES = 1,
        UMSH_EXTENSION_CACHE = 2,
        UMSH_EXTENSION_GPU_L2 = 3,
    }
    umsh_page_size {
        UMSH_PAGES_DEFAULT = 0,
        UMSH_PAGES_BASE = 1,
        UMSH_PAGES_2M = 2,
        UMSH_PAGES_1G = 3,
    }
    umsh_cpu_cache {
        UMSH_CPU_CACHE_DEFAULT = 0,
        UMSH_CPU_CACHE_WRITE_BACK = 1,
        UMSH_CPU_CACHE_WRITE_COMBINED = 2,
        UMSH_CPU_CACHE_UNCACHED = 3,
    }
    umsh_gpu_cache {
        UMSH_GPU_CACHE_DEFAULT = 0,
        UMSH_GPU_CACHE_CACHED = 1,
        UMSH_GPU_CACHE_UNCACHED = 2,
    }
    umsh_coherency {
        UMSH_COHERENCY_DEFAULT = 0,
        UMSH_COHERENCY_NONE = 1,
        UMSH_COHERENCY_ONE_WAY = 2,
        UMSH_COHERENCY_TWO_WAY = 3,
    }
    umsh_access {
        UMSH_ACCESS_STREAMED = 0,
        UMSH_ACCESS_REREAD = 1,
    }
    umsh_route {
        UMSH_ROUTE_DEFAULT = 0,
        UMSH_ROUTE_SYSTEM = 1,
        UMSH_ROUTE_REGISTERED = 2,
        UMSH_ROUTE_PINNED = 3,
        UMSH_ROUTE_HOST_VMM = 4,
        UMSH_ROUTE_MANAGED = 5,
        UMSH_ROUTE_FINE_SVM = 6,
        UMSH_ROUTE_COARSE_SVM = 7,
        UMSH_ROUTE_HOST_BUFFER = 8,
        UMSH_ROUTE_DMA_BUF = 9,
    }
    umsh_evidence {
        UMSH_EVIDENCE_UNSUPPORTED = 0,
        UMSH_EVIDENCE_HINT = 1,
        UMSH_EVIDENCE_OBSERVED = 2,
        UMSH_EVIDENCE_GUARANTEED = 3,
    }
    umsh_scope {
        UMSH_SCOPE_DEFAULT = 0,
        UMSH_SCOPE_KERNEL_BOUNDARY = 1,
        UMSH_SCOPE_RUNNING_KERNEL = 2,
    }
    umsh_status {
        UMSH_OK = 0,
        UMSH_INVALID_ARGUMENT = 1,
        UMSH_INVALID_STATE = 2,
        UMSH_UNSUPPORTED = 3,
        UMSH_RUNTIME_MISSING = 4,
        UMSH_NO_DEVICE = 5,
        UMSH_OUT_OF_MEMORY = 6,
        UMSH_TIMEOUT = 7,
        UMSH_CANCELLED = 8,
        UMSH_CLOSED = 9,
        UMSH_DEVICE_LOST = 10,
        UMSH_PEER_GONE = 11,
        UMSH_FORKED = 12,
        UMSH_BAD_LAYOUT = 13,
        UMSH_SYSTEM_ERROR = 14,
        UMSH_DRIVER_ERROR = 15,
    }
    umsh_side {
        UMSH_CPU = 0,
        UMSH_GPU = 1,
    }
    umsh_direction {
        UMSH_BOTH_WAYS = 0,
        UMSH_TO_GPU = 1,
        UMSH_TO_CPU = 2,
    }
    umsh_read_mode {
        UMSH_READ_DEFAULT = 0,
        UMSH_READ_ALONE = 1,
        UMSH_READ_AFTER_INVALIDATE = 2,
        UMSH_READ_BYPASS = 3,
    }
    umsh_write_mode {
        UMSH_WRITE_DEFAULT = 0,
        UMSH_WRITE_ALONE = 1,
        UMSH_WRITE_THEN_FLUSH = 2,
        UMSH_WRITE_BYPASS = 3,
    }
    umsh_backend {
        UMSH_BACKEND_CUDA = 1,
        UMSH_BACKEND_OPENCL = 2,
    }
    umsh_device_kind {
        UMSH_DEVICE_INTEGRATED = 1,
        UMSH_DEVICE_DISCRETE = 2,
        UMSH_DEVICE_CPU = 3,
    }
    umsh_platform {
        UMSH_PLATFORM_GENERIC_OPENCL = 1,
        UMSH_PLATFORM_GENERIC_CUDA = 2,
        UMSH_PLATFORM_RAPTOR_LAKE = 3,
        UMSH_PLATFORM_METEOR_LAKE = 4,
        UMSH_PLATFORM_ARROW_LAKE = 5,
        UMSH_PLATFORM_LUNAR_LAKE = 6,
        UMSH_PLATFORM_ORIN = 7,
        UMSH_PLATFORM_SPARK = 8,
    }
    umsh_log_level {
        UMSH_LOG_ERROR = 1,
        UMSH_LOG_WARNING = 2,
        UMSH_LOG_INFO = 3,
    }
    umsh_control_kind {
        UMSH_CONTROL_SIGNAL = 1,
        UMSH_CONTROL_TOKEN = 2,
        UMSH_CONTROL_MUTEX = 3,
        UMSH_CONTROL_CHANNEL = 4,
        UMSH_CONTROL_QUEUE_SIGNAL = 5,
    }
    umsh_slot_format {
        UMSH_SLOTS_DEFAULT = 0,
        UMSH_SLOTS_TAGGED = 1,
        UMSH_SLOTS_PLAIN = 2,
    }
    umsh_load_method {
        UMSH_LOAD_DEFAULT = 0,
        UMSH_LOAD_BUFFERED = 1,
        UMSH_LOAD_MAPPED = 2,
        UMSH_LOAD_DIRECT = 3,
    }
    umsh_import_kind {
        UMSH_IMPORT_ADDRESS = 1,
        UMSH_IMPORT_DESCRIPTOR = 2,
    }
    umsh_layout_kind {
        UMSH_LAYOUT_SIGNAL = 0x756d7301,
        UMSH_LAYOUT_TOKEN = 0x756d7302,
        UMSH_LAYOUT_MUTEX = 0x756d7303,
        UMSH_LAYOUT_CHANNEL = 0x756d7304,
    }
    umsh_layout_flag {
        UMSH_LAYOUT_GPU_LEADS = 1,
        UMSH_LAYOUT_TAGGED = 2,
        UMSH_LAYOUT_SINGLE_SENDER = 4,
        UMSH_LAYOUT_DETACHED = 8,
    }
    umsh_layout_line {
        UMSH_LINE_DESCRIPTOR = 0,
        UMSH_LINE_CANCEL = 1,
        UMSH_LINE_COUNT = 2,
        UMSH_LINE_NOTE = 4,
        UMSH_LINE_OWN = 6,
        UMSH_LINE_SLOTS = 8,
    }
}

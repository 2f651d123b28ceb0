/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Loading files into bindings, and showing the GPU a file's own pages.
 *
 * Paths name regular files. A file that cannot be opened or read, or that shrinks or is replaced during the
 * call, gives #UMSH_SYSTEM_ERROR. Any other kind of file, or a range past the end, gives
 * #UMSH_INVALID_ARGUMENT.
 */
#ifndef UMSH_FILE_H
#define UMSH_FILE_H

#include <umsh/memory.h>

/** How a file's bytes are read. A method that is named is used, or refused with #UMSH_UNSUPPORTED. */
typedef enum umsh_load_method UMSH_ENUM_BASE {
    UMSH_LOAD_DEFAULT = 0,  /**< Buffered for the parts that are cached, direct for the rest if possible. */
    UMSH_LOAD_BUFFERED = 1, /**< Reads through the page cache. */
    UMSH_LOAD_MAPPED = 2,   /**< Copies from a mapping of the file. */
    UMSH_LOAD_DIRECT = 3    /**< `O_DIRECT` reads, which bypass the page cache. */
} umsh_load_method;

/** The route that a load took. */
typedef struct umsh_load_report {
    size_t struct_size;      /**< `sizeof` this struct. */
    umsh_load_method method; /**< The method that read the most bytes; the default if there were none. */
    uint32_t threads;        /**< The most threads that read at once. */
    uint64_t buffered_bytes; /**< Read through the page cache. */
    uint64_t mapped_bytes;   /**< Copied from a mapping. */
    uint64_t direct_bytes;   /**< Read with `O_DIRECT`. */
    uint64_t staged_bytes;   /**< Those of @ref direct_bytes that passed through an aligned buffer. */
    char fallback[256];      /**< Why the default left its first choice, or empty if it did not. */
} umsh_load_report;

/** Options of umsh_load_file(), umsh_load_files() and umsh_bind_files(). */
typedef struct umsh_load_options {
    size_t struct_size;              /**< `sizeof` this struct. */
    umsh_load_method method;         /**< Default: chosen for each part of each file. */
    uint32_t threads;                /**< At most this many, up to 64. Default: up to 32. */
    umsh_progress_callback progress; /**< Follows the bytes loaded, on any of the load's threads. */
    void *progress_data;             /**< Passed to @ref progress. */
    umsh_load_report *report;        /**< If not NULL, receives what was read, by a failed load too. */
} umsh_load_options;

/** A range of a file, and its place in a binding. */
typedef struct umsh_file_range {
    size_t struct_size;   /**< `sizeof` this struct, the same throughout an array. */
    umsh_memory *memory;  /**< The binding. NULL for umsh_bind_files(). */
    size_t offset;        /**< Where in the binding the bytes go. */
    const char *path;     /**< The file. */
    uint64_t file_offset; /**< Where in the file they begin. */
    size_t length;        /**< How many, or #UMSH_WHOLE for the rest of the file. 0 is none. */
} umsh_file_range;

/** Options of umsh_map_file(). */
typedef struct umsh_map_options {
    size_t struct_size;              /**< `sizeof` this struct. */
    umsh_progress_callback progress; /**< Follows the pages as they are read in, on any thread. */
    void *progress_data;             /**< Passed to @ref progress. */
} umsh_map_options;

/**
 * Reads @p length bytes at @p file_offset of a file to @p offset in a binding, and does the cache maintenance
 * that the binding needs. #UMSH_WHOLE is the rest of the file. The range must be with the CPU. The page cache
 * is left as it was found. The threads that the load starts end before it returns.
 *
 * Nothing outside the range is written. A refused argument or path leaves the range unchanged; after a failed
 * read, a refused method or #UMSH_CANCELLED its contents are unspecified. A read-only binding gives
 * #UMSH_INVALID_STATE.
 */
UMSH_API umsh_status umsh_load_file(umsh_memory *memory, size_t offset, const char *path,
                                    uint64_t file_offset, size_t length, const umsh_load_options *options);

/**
 * Like umsh_load_file(), for @p count ranges that are read in parallel. Their places must not overlap. Every
 * range is checked before any is written.
 */
UMSH_API umsh_status umsh_load_files(const umsh_file_range *ranges, size_t count,
                                     const umsh_load_options *options);

/**
 * umsh_bind() and umsh_load_files() at once: the files are read while the driver pins the pages. With a
 * @p size of #UMSH_WHOLE the binding ends where its last range does. The caller releases @p memory with
 * umsh_unbind(). Fails as either call does, and then leaves no binding.
 */
UMSH_API umsh_status umsh_bind_files(umsh_context *context, size_t size,
                                     const umsh_bind_options *bind_options, const umsh_file_range *ranges,
                                     size_t count, const umsh_load_options *load_options,
                                     umsh_memory **memory);

/**
 * Makes a read-only binding of the page cache's own pages for a range of a file, with no copy. #UMSH_WHOLE is
 * the rest of the file. The caller releases @p memory with umsh_unbind(), and until then nobody may change or
 * truncate the file.
 *
 * Fails with #UMSH_UNSUPPORTED where the device cannot take read-only pages or would copy them, or where
 * kernels get a `cl_mem` and @p file_offset is not aligned for one; a multiple of the page size always is.
 * Like umsh_bind(), it frees the pool before it runs out of memory, which may wait for running kernels.
 * The range must not be empty, and counts against the budget.
 */
UMSH_API umsh_status umsh_map_file(umsh_context *context, const char *path, uint64_t file_offset,
                                   size_t length, const umsh_map_options *options, umsh_memory **memory);

#endif

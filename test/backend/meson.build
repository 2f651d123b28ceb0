# A pinned build refuses every other platform's devices.
if get_option('platform') not in ['auto', 'generic-opencl']
  subdir_done()
endif

# From an archive the linker takes only what is missing, which leaves out the library's own table of backends.
library_objects = static_library('library-objects', objects: libumsh.extract_all_objects(recursive: true))
test(
  'new-backend',
  executable(
    'test-backend',
    'backend.cpp',
    'backend_test.cpp',
    include_directories: [public_include, lib_include, '../support'],
    link_with: library_objects,
    dependencies: [cmocka, threads],
    override_options: ['optimization=0'],
  ),
  # ThreadSanitizer cannot follow the self-test's fences.
  suite: ['core', 'unsanitized'],
  is_parallel: false,
  timeout: 180,
)

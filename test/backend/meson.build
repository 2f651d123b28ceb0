# A pinned build refuses every other platform's devices.
if get_option('platform') not in ['auto', 'generic-opencl']
  subdir_done()
endif

test(
  'new-backend',
  executable(
    'test-backend',
    'backend.cpp',
    'backend_test.cpp',
    include_directories: [public_include, lib_include, '../support'],
    objects: libumsh.extract_all_objects(recursive: false), # All but its table of backends.
    dependencies: [cmocka, lib_dependencies],
    override_options: ['optimization=0'],
  ),
  # ThreadSanitizer cannot follow the self-test's fences.
  suite: ['core', 'unsanitized'],
  is_parallel: false,
  timeout: 180,
)

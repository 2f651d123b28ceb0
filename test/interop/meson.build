# Its group dma-buf runs in the kernel stage's guest.
test_interop = executable(
  'test-interop',
  'application_test.cpp',
  'attach_test.cpp',
  'dlpack_test.cpp',
  'dma_buf_test.cpp',
  'export_test.cpp',
  'fixture.cpp',
  'import_test.cpp',
  'peers_test.cpp',
  kernel_files.process('interop_kernels.h'),
  include_directories: lib_include,
  dependencies: [test_dep, launch_dep],
  override_options: ['optimization=0'], # It compiles in half the time.
)

test_areas = executable(
  'test-areas',
  'areas_test.cpp',
  '../../lib/error.cpp',
  '../../lib/memory/text_file.cpp',
  '../../lib/share/areas.cpp',
  include_directories: lib_include,
  dependencies: test_dep,
)
test('areas', test_areas, suite: 'interop')

count_large = shared_module('count-large', 'count_large.c', c_args: '-fno-builtin', override_options: ['b_sanitize=none'])

foreach device : test_devices
  on_device = {'env': device['env'], 'suite': ['interop'] + device['suites'], 'timeout': 180}
  foreach group : ['dlpack', 'import', 'export', 'attach', 'application', 'peers']
    test(group + '-' + device['name'], test_interop, args: group, is_parallel: group != 'peers', kwargs: on_device)
  endforeach

  if build_examples
    test(
      'frame-pipeline-' + device['name'],
      with_device,
      args: [python.full_path(), files('pipeline_test.py'), frame_pipelines[device['name']], count_large],
      env: device['env'],
      suite: ['interop', 'unsanitized'] + device['suites'], # A sanitizer must be the first library loaded.
      is_parallel: false,
      timeout: 300,
    )
  endif
endforeach

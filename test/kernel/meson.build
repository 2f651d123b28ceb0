test_refusals = executable('test-refusals', 'refusals_test.cpp', 'stand_in.cpp', dependencies: test_dep)
if get_variable('have_opencl', false)
  test('extension-refusals', test_refusals, env: 'UMSH_DEVICE=opencl:0', suite: 'kernel', timeout: 120)
endif

# It makes contexts of its own, so it takes the library's objects.
test_gpu_l2 = executable(
  'test-gpu-l2',
  'gpu_l2_test.cpp',
  'stand_in.cpp',
  objects: libumsh.extract_all_objects(recursive: true),
  include_directories: lib_include,
  dependencies: [test_dep.partial_dependency(includes: true), cmocka, lib_dependencies],
)
if get_option('platform') != 'generic-cuda'
  test('gpu-l2', test_gpu_l2, suite: 'kernel')
endif

# The rest runs in guests, which download their kernels.
module_tests = files('cache.cpp', 'misuse.cpp', 'modules.cpp', 'pages.cpp')
test_modules = executable('modules', module_tests, dependencies: test_dep, build_by_default: false)
test_library = executable(
  'library',
  'library.cpp',
  kernel_files.process('transfer_kernels.h'),
  dependencies: [test_dep, launch_dep],
  build_by_default: false,
)

if have_kernel
  guest = find_program('guest')
  in_guest = {
    'suite': ['kernel', 'slow'],
    'env': ['UMSH_BUILD_DIR=' + meson.project_build_root()],
    'timeout': 900,
  }
  # One boot, since PoCL compiles slowly there and the programs share its cache.
  test(
    'guest-library',
    guest,
    args: ['6.12', 'amd64', 'sh', '-c', '"$1" && "$2" dma-buf', '-', test_library, test_interop],
    priority: 1,
    kwargs: in_guest,
  )
  if build_examples and have_opencl
    # vivid's last colour bar is black. An unwritten frame would be green.
    film = '"$1" 6 320 180 /dev/video0 > /dev/result && grep "#000000" /dev/result'
    test(
      'guest-camera',
      guest,
      args: ['6.12', 'amd64', 'sh', '-c', film, '-', frame_pipelines['opencl']],
      kwargs: in_guest,
    )
  endif
  on_arm64 = find_program('modules-on-arm64')
  foreach series : ['6.1', '6.12']
    test('guest-@0@-amd64'.format(series), guest, args: [series, 'amd64', test_modules], kwargs: in_guest)
    test('guest-@0@-arm64'.format(series), on_arm64, args: [series, module_tests], kwargs: in_guest)
  endforeach
endif

test_refusals = executable('test-refusals', 'refusals_test.cpp', 'stand_in.cpp', dependencies: test_dep)
if get_variable('have_opencl', false)
  test('extension-refusals', test_refusals, env: 'UMSH_DEVICE=opencl:0', suite: 'kernel', timeout: 120)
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
  test('guest-library', guest, args: ['6.12', 'amd64', test_library], priority: 1, kwargs: in_guest)
  foreach series : ['6.1', '6.12']
    test('guest-@0@-amd64'.format(series), guest, args: [series, 'amd64', test_modules], kwargs: in_guest)
    test('guest-@0@-arm64'.format(series), find_program('modules-on-arm64'), args: [series, module_tests], kwargs: in_guest)
  endforeach
endif

test_cxx = executable(
  'test-cxx',
  'main.cpp',
  dependencies: [test_dep, umsh_cxx_dep],
  override_options: ['optimization=0'], # It compiles in a third of the time.
)
foreach device : test_devices
  test('cxx-' + device['name'], test_cxx, env: device['env'], suite: ['core'] + device['suites'], timeout: 300)
endforeach

if get_option('b_sanitize') != 'none' or meson.is_cross_build()
  subdir_done()
endif

test('cxx-coverage', find_program('coverage_test.py'), args: meson.project_source_root(), suite: 'core')

# Each of these runs a compiler.
compile_test = find_program('compile_test.py')
own_compiler = meson.get_compiler('cpp').cmd_array()
clang = find_program('clang++', required: false)
slow_to_build = {'suite': 'core', 'timeout': 600}
test('cxx-rejected', compile_test, args: ['rejected', libumsh, own_compiler], kwargs: slow_to_build)
if test_devices.length() != 0
  test(
    'cxx-no-exceptions',
    compile_test,
    args: ['no-exceptions', libumsh, clang.found() ? clang.full_path() : own_compiler],
    kwargs: slow_to_build,
  )
endif
if have_cuda
  test('cxx-nvcc', compile_test, args: ['nvcc', libumsh, nvcc.full_path()], kwargs: slow_to_build)
endif

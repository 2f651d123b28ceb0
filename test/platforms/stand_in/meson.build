# A program that takes stand_in_dep meets these runtimes and never a real one.
unoptimised = ['optimization=0'] # It compiles in half the time.

stand_in_machine = shared_library(
  'stand-in',
  'device.cpp',
  'dma_buf.cpp',
  'machine.cpp',
  'models.cpp',
  'self_test.cpp',
  include_directories: [public_include, lib_include],
  dependencies: threads,
  override_options: unoptimised,
)
stand_in_args = []
stand_in_runtimes = []

if have_cuda
  stand_in_runtimes += shared_module(
    'stand-in-cuda',
    'cuda.cpp',
    'cuda_memory.cpp',
    dependencies: cuda_include_dep,
    link_with: stand_in_machine,
    link_args: '-Wl,-soname,libcuda.so.1',
    override_options: unoptimised,
  )
  stand_in_args += '-DSTAND_IN_CUDA="@0@"'.format(stand_in_runtimes[-1].full_path())
endif

if have_opencl
  stand_in_runtimes += shared_module(
    'stand-in-opencl',
    'opencl.cpp',
    'opencl_memory.cpp',
    'opencl_queues.cpp',
    dependencies: opencl_dep.partial_dependency(compile_args: true, includes: true),
    cpp_args: '-DCL_TARGET_OPENCL_VERSION=300',
    link_with: stand_in_machine,
    override_options: unoptimised,
  )
  configure_file(
    input: 'stand-in.icd.in',
    output: 'stand-in.icd',
    configuration: {'LIBRARY': stand_in_runtimes[-1].full_path()},
  )
  stand_in_args += '-DSTAND_IN_VENDORS="@0@"'.format(meson.current_build_dir())
endif

stand_in_fixture = static_library(
  'stand-in-fixture',
  'fixture.cpp',
  cpp_args: stand_in_args,
  dependencies: test_dep,
  override_options: unoptimised,
)

# A program also needs `link_depends: stand_in_runtimes`.
stand_in_dep = declare_dependency(
  include_directories: '..',
  link_with: [stand_in_fixture, stand_in_machine],
  dependencies: [test_dep, meson.get_compiler('cpp').find_library('dl', required: false)],
)

context_sources = files('main.cpp', 'open.cpp', 'routes.cpp')
context_dependencies = [test_dep, launch_dep]
if have_opencl
  context_sources += files('opencl.cpp')
endif
if have_cuda
  context_sources += files('cuda.cpp')
  context_dependencies += cuda_runtime_dep
endif
context_test = executable(
  'test-context',
  context_sources,
  kernel_files.process('context_kernels.h'),
  dependencies: context_dependencies,
)

foreach device : test_devices
  test('context-' + device['name'], context_test, env: device['env'], suite: ['core'] + device['suites'],
       is_parallel: false, timeout: 120)
endforeach
test('context-no-device', context_test, args: 'no-device', suite: 'core',
     env: ['OCL_ICD_VENDORS=/nonexistent', 'OCL_ICD_FILENAMES=', 'CUDA_VISIBLE_DEVICES=-1', 'UMSH_DEVICE='])

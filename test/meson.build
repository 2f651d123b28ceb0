cmocka = dependency('cmocka')
test_dep = declare_dependency(include_directories: 'support', dependencies: [umsh_dep, cmocka, threads])

# A test that needs a device runs once for each entry. Without its device it is skipped.
test_devices = []
if get_variable('have_opencl', false)
  test_devices += {'name': 'opencl', 'env': ['UMSH_DEVICE=opencl:0'], 'suites': []}
endif
if get_variable('have_cuda', false)
  test_devices += {'name': 'cuda', 'env': ['UMSH_DEVICE=cuda:0'], 'suites': ['gpu']}
endif

subdir('context')
subdir('backend')
subdir('memory')
subdir('policy')
subdir('control')
subdir('cxx')
subdir('tools')
subdir('model')
subdir('platforms')
subdir('faults')
subdir('files')
subdir('interop')
subdir('soak')
subdir('kernel')
subdir('docs')
subdir('package')

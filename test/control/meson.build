test_control = executable(
  'test-control',
  'channel_rules_test.cpp',
  'channel_slots_test.cpp',
  'channel_stream_test.cpp',
  'guard_test.cpp',
  'main.cpp',
  'signal_test.cpp',
  'waiting_test.cpp',
  kernel_files.process('test_kernels.h'),
  dependencies: [test_dep, launch_dep],
)
foreach device : test_devices
  # One process, since some runtimes take long to build the kernels. A fault spoils its process for good.
  foreach group : device['name'] == 'cuda' ? ['all', 'fault'] : ['all']
    test(
      'control-@0@-@1@'.format(group, device['name']),
      test_control,
      args: group,
      env: device['env'] + ['CUDA_MODULE_LOADING=LAZY'],
      suite: ['control'] + device['suites'],
      is_parallel: false,
      timeout: 900,
    )
  endforeach
endforeach

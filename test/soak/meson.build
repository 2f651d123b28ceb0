soak = executable(
  'soak',
  'control_jobs.cpp',
  'memory_jobs.cpp',
  'soak.cpp',
  kernel_files.process('soak_kernels.h'),
  dependencies: [test_dep, harness_dep],
)
foreach device : test_devices
  test(
    'soak-' + device['name'],
    soak,
    env: device['env'],
    suite: ['soak', 'unsanitized'] + device['suites'], # A sanitizer's own memory grows.
    is_parallel: false,
    timeout: 900,
  )
endforeach

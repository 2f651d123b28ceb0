test(
  'plan-table',
  executable('test-plan-table', 'table_test.cpp', dependencies: test_dep, override_options: 'cpp_std=c++17'),
  suite: 'policy',
  timeout: 180,
)

test(
  'platform-detection',
  executable(
    'test-platform-detection',
    'platform_test.cpp',
    '../../lib/error.cpp',
    '../../lib/plan/platform.cpp',
    cpp_args: lib_args,
    include_directories: lib_include,
    dependencies: test_dep,
  ),
  suite: 'policy',
)

# A sanitizer's runtime cannot be interrupted at every instruction.
can_single_step = host_machine.cpu_family() == 'x86_64' and get_option('b_sanitize') == 'none'
test(
  'cpu-caches',
  executable(
    'test-cpu-caches',
    'arch_test.cpp',
    arch_sources,
    cpp_args: can_single_step ? '-DCAN_SINGLE_STEP' : [],
    include_directories: lib_include,
    dependencies: test_dep,
  ),
  suite: 'policy',
)

test_policy = executable(
  'test-policy',
  'cpu_test.cpp',
  'kernel_test.cpp',
  'main.cpp',
  kernel_files.process('policy_kernels.h'),
  dependencies: [test_dep, matrix_dep],
)
foreach device : test_devices
  foreach group : ['cpu', 'kernel']
    test(
      'policy-@0@-@1@'.format(group, device['name']),
      test_policy,
      args: group,
      env: device['env'],
      suite: ['policy'] + device['suites'],
      is_parallel: group == 'cpu',
      timeout: 300,
    )
  endforeach
endforeach

if get_variable('have_cuda', false)
  test(
    'cuda-primitives',
    executable(
      'test-cuda-primitives',
      'primitives_test.cpp',
      kernel_files.process('primitives_kernels.h'),
      dependencies: [test_dep, launch_dep],
    ),
    env: 'UMSH_DEVICE=cuda:0',
    suite: ['policy', 'gpu'],
  )
endif

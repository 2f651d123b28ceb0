test_budget = executable(
  'test-budget',
  'budget_test.cpp',
  '../../lib/error.cpp',
  '../../lib/memory/budget.cpp',
  '../../lib/memory/text_file.cpp',
  include_directories: lib_include,
  dependencies: test_dep,
)
test('budget', test_budget, suite: 'core')

test_memory = executable(
  'test-memory',
  'bind_test.cpp',
  'hand_over_test.cpp',
  'main.cpp',
  'pool_test.cpp',
  'release_test.cpp',
  'scale_test.cpp',
  kernel_files.process('memory_kernels.h'),
  dependencies: [test_dep, launch_dep],
)
foreach device : test_devices
  foreach group : ['bind', 'hand-over', 'pool', 'release', 'scale']
    test(
      'memory-@0@-@1@'.format(group, device['name']),
      test_memory,
      args: group,
      env: device['env'],
      suite: ['core'] + device['suites'] + (group == 'scale' ? ['unsanitized'] : []),
      is_parallel: group not in ['release', 'scale'],
      timeout: 180,
    )
  endforeach
endforeach

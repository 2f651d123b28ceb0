launch_test = executable(
  'launch_test',
  ['launch_test.cpp', kernel_files.process('launch_kernels.h')],
  dependencies: [test_dep, launch_dep],
)
harness_test = executable('harness_test', 'harness_test.cpp', dependencies: [test_dep, harness_dep])
wrapped = ['read', 'receive', 'acquire', 'release', 'lock', 'enqueue_wait', 'enqueue_set', 'signal_value']
self_test_test = executable(
  'self_test_test',
  'self_test_test.cpp',
  link_args: '-Wl,--wrap=umsh_' + ',--wrap=umsh_'.join(wrapped),
  dependencies: [test_dep, self_test_dep],
)
with_device = executable('with_device', 'with_device.cpp', dependencies: test_dep)
python = find_program('python3')

test('tally', python, args: files('tally_test.py'), suite: 'core')

foreach device : test_devices
  on_device = {'env': device['env'], 'suite': ['core'] + device['suites'], 'timeout': 180}
  suffix = '-' + device['name']
  test('launch' + suffix, launch_test, kwargs: on_device)
  test('harness' + suffix, harness_test, kwargs: on_device)
  test('self-test' + suffix, self_test_test, is_parallel: false, kwargs: on_device)

  if build_bench
    test(
      'tools' + suffix,
      with_device,
      args: [python.full_path(), files('tools_test.py'), umsh_probe, umsh_bench],
      is_parallel: false,
      kwargs: on_device,
    )
  endif

  if build_examples
    foreach example : examples_for_any + get_variable('examples_for_' + device['name'])
      test('example-' + example.name() + suffix, with_device, args: example, is_parallel: false, kwargs: on_device)
    endforeach
  endif
endforeach

files_test = executable(
  'files',
  'errors.cpp',
  'exactness.cpp',
  'fallbacks.cpp',
  'faults.cpp',
  'fixture.cpp',
  'main.cpp',
  'map.cpp',
  'page_cache.cpp',
  kernel_files.process('copy_kernels.h'),
  dependencies: [test_dep, launch_dep],
  export_dynamic: true,
)

# The arguments of each run, and its further suites. A sanitizer's own memory would spoil the page-cache figures,
# and the first run already takes it through all the code.
files_runs = [
  [['disk', 'exactness', 'errors', 'fallbacks', 'map'], []],
  [['tmpfs', 'exactness', 'errors', 'map'], ['unsanitized']],
  [['overlayfs', 'exactness', 'map'], ['unsanitized']],
  [['disk', 'another-user', 'exactness', 'fallbacks'], ['unsanitized']],
  [['disk', 'page-cache'], ['unsanitized']],
  [['disk', 'another-user', 'page-cache'], ['unsanitized']],
  [['overlayfs', 'another-user', 'page-cache', 'wrong-guesses'], ['slow']],
  [['disk', 'large'], ['slow']],
]
foreach device : test_devices
  foreach run : files_runs
    test(
      'files-@0@-@1@'.format('-'.join(run[0]), device['name']),
      files_test,
      args: run[0],
      env: device['env'],
      suite: ['files'] + run[1] + device['suites'],
      timeout: 240,
    )
  endforeach
endforeach

if is_variable('safetensors_example')
  model_example = find_program('model_example.py')
  foreach device : test_devices
    foreach case : device['name'] == 'cuda' ? ['cuda'] : ['gpt2', 'types']
      test(
        'files-model-' + case,
        model_example,
        args: [case, safetensors_example],
        env: device['env'] + ['UMSH_LIBRARY=' + libumsh.full_path()],
        depends: libumsh,
        suite: ['files', 'slow'] + device['suites'],
        timeout: 600,
      )
    endforeach
  endforeach
endif

subdir('launch') # The examples use its nvcc rule.
if not build_bench and not build_tests
  subdir_done()
endif
subdir('harness')
subdir('matrix')
subdir('self_test')

if not build_bench
  subdir_done()
endif
subdir('tool')

# Each area adds its rows to these. The rows run in the order of their files.
bench_sources = []
bench_dependencies = [harness_dep, tool_dep]
subdir('context')
subdir('control')
subdir('bind')
subdir('transfer')
subdir('load')
subdir('frame')
subdir('wrapper')
subdir('scale')

umsh_bench = executable(
  'umsh-bench',
  'tool/bench.cpp',
  bench_sources,
  dependencies: [bench_dependencies, json_dep],
  override_options: ['unity=off'], # Each file has its own `rows`.
  install: true,
)
umsh_probe = executable(
  'umsh-probe',
  'tool/probe.cpp',
  dependencies: [tool_dep, json_dep, matrix_dep, self_test_dep],
  override_options: ['optimization=0'], # Nothing in that file is timed, and JSON compiles slowly.
  install: true,
)
install_man('tool/umsh-bench.1', 'tool/umsh-probe.1')

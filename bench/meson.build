subdir('launch') # The examples use its nvcc rule.
if not get_option('bench') and not get_option('tests')
  subdir_done()
endif
subdir('harness')
subdir('matrix')

if not get_option('bench')
  subdir_done()
endif
subdir('tool')

# Each area adds its rows to these. The rows run in the order of their files.
bench_sources = []
bench_dependencies = [harness_dep, tool_dep]
subdir('control')
subdir('bind')
subdir('transfer')
subdir('load')
subdir('frame')

umsh_bench = executable(
  'umsh-bench',
  'tool/bench.cpp',
  bench_sources,
  dependencies: [bench_dependencies, json_dep],
  build_by_default: false,
)

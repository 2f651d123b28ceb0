# The simulated threads switch stacks behind a sanitizer's back.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

# Unoptimised and with line tables, so that a return address names one call in the headers.
model_scenarios = static_library(
  'model-scenarios',
  'scenarios/channel.cpp',
  'scenarios/cpu_cache.cpp',
  'scenarios/endpoint.cpp',
  'scenarios/litmus.cpp',
  'scenarios/mutex.cpp',
  'scenarios/plan.cpp',
  'scenarios/platforms.cpp',
  'scenarios/scenarios.cpp',
  'scenarios/signal.cpp',
  'scenarios/token.cpp',
  'scenarios/traffic.cpp',
  'scenarios/transfer.cpp',
  include_directories: [public_include, lib_include],
  cpp_args: ['-DUMSH_PORT="port_model.h"', '-O0', '-g1', '-fno-omit-frame-pointer', '-fno-lto', '-U_FORTIFY_SOURCE'],
)

model = executable(
  'umsh-model',
  'explore.cpp',
  'machine/caches.cpp',
  'machine/machine.cpp',
  'machine/memory.cpp',
  'machine/schedule.cpp',
  'machine/sites.cpp',
  'machine/source.cpp',
  'machine/threads.cpp',
  'machine/trace.cpp',
  'machine/words.cpp',
  'model_test.cpp',
  'outline.cpp',
  'removals.cpp',
  'search_test.cpp',
  '../../lib/plan/names.cpp',
  include_directories: [public_include, '../support'],
  cpp_args: ['-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()), '-O2', '-g1'],
  link_args: '-no-pie',
  link_with: model_scenarios,
  dependencies: cmocka,
)

foreach name, pattern : {'model-machine': 'the_*', 'model-protocols': '*_hold*', 'model-removals': 'each_*'}
  test(name, model, args: pattern, suite: 'model', timeout: 600)
endforeach

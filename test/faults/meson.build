if not with_stand_ins
  subdir_done()
endif

test_faults = executable(
  'test-faults',
  'injector.cpp',
  'main.cpp',
  'operations.cpp',
  'sequences_test.cpp',
  'structs_test.cpp',
  'sweep_test.cpp',
  include_directories: lib_include,
  dependencies: stand_in_dep,
  link_depends: stand_in_runtimes,
  export_dynamic: true,
  override_options: unoptimised,
)
foreach group : ['structs', 'sequences'] + (have_cuda ? ['orin', 'spark'] : []) + (have_opencl ? ['raptor-lake', 'lunar-lake'] : [])
  # Lunar Lake's sweep is the longest, and goes through the code that Raptor Lake's does.
  suites = group == 'lunar-lake' ? ['faults', 'unsanitized'] : ['faults']
  test('faults-' + group, test_faults, args: group, suite: suites, timeout: 300)
endforeach

test('faults-coverage', find_program('coverage'), args: [meson.project_source_root() / 'include/umsh', files('operations.cpp', 'structs_test.cpp')], suite: 'faults')

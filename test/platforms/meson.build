subdir('stand_in')

# A build that is pinned to one platform refuses the others' stand-ins.
with_stand_ins = get_option('platform') == 'auto' and stand_in_runtimes.length() > 0
if not with_stand_ins
  subdir_done()
endif

test_platforms = executable(
  'test-platforms',
  'cuda_test.cpp',
  'main.cpp',
  'opencl_test.cpp',
  'profiles_test.cpp',
  'release_test.cpp',
  dependencies: stand_in_dep,
  link_depends: stand_in_runtimes,
  override_options: unoptimised,
)
foreach group : ['profiles', 'release'] + (have_cuda ? ['cuda', 'old-cuda'] : []) + (have_opencl ? ['opencl'] : [])
  test('stand-in-' + group, test_platforms, args: group, suite: 'platforms', timeout: 120)
endforeach

if have_cuda and have_opencl
  status_tables = executable(
    'status-tables',
    'status_tables.cpp',
    dependencies: stand_in_dep,
    link_depends: stand_in_runtimes,
    override_options: unoptimised,
  )
  status_page = [find_program('status-page'), status_tables, files('../../doc/status.md')]
  run_target('status-page', command: status_page + '--write')
  test('status-page', status_page[0], args: [status_page[1], status_page[2]], suite: 'platforms', timeout: 120)
endif

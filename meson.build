project(
  'libumsh',
  ['c', 'cpp'],
  version: '1.0.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu11', 'cpp_std=c++20', 'warning_level=2', 'buildtype=debugoptimized'],
)

# Options and reports are meant to be initialised in part.
add_project_arguments('-Wno-missing-field-initializers', '-Wshadow', language: ['c', 'cpp'])

# A parent project gets the library alone, unless it asks for more.
switch = {'auto': not meson.is_subproject(), 'true': true, 'false': false}
build_tests = switch[get_option('tests')]
build_bench = switch[get_option('bench')]
build_examples = switch[get_option('examples')]
docs_option = get_option('docs').disable_auto_if(meson.is_subproject())

public_include = include_directories('include')
lib_include = include_directories('lib')
threads = dependency('threads')
embed = find_program('lib/device/embed.py') # Turns a file into a C array.

# Each part of the library adds to these.
lib_sources = []
lib_args = []
lib_dependencies = [threads]

install_subdir('include/umsh', install_dir: get_option('includedir'))

subdir('backend-cuda')
subdir('backend-ocl')
subdir('lib')
subdir('cxx')
meson.override_dependency('umsh', umsh_cxx_dep)
subdir('kernel')
if build_bench or build_tests or build_examples
  subdir('bench')
endif
subdir('doc')
if build_tests
  subdir('test')
endif

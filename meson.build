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

public_include = include_directories('include')
lib_include = include_directories('lib')
threads = dependency('threads')

# Each part of the library adds to these.
lib_sources = []
lib_args = []
lib_dependencies = [threads]

install_subdir('include/umsh', install_dir: get_option('includedir'))

subdir('backend-cuda')
subdir('backend-ocl')
subdir('lib')
subdir('kernel')
subdir('bench')
subdir('doc')
if get_option('tests')
  subdir('test')
endif

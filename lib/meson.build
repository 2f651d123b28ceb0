lib_sources += files(
  'arguments.cpp',
  'context.cpp',
  'error.cpp',
  'object.cpp',
  'parallel.cpp',
  'wait.cpp',
  'watcher.cpp',
)
subdir('control')
subdir('device')
subdir('extensions')
subdir('files')
subdir('memory')
subdir('plan')
subdir('policy')
subdir('share')

version_map = files('libumsh.map')
libumsh = library(
  'umsh',
  lib_sources,
  include_directories: [public_include, lib_include],
  cpp_args: lib_args + ['-DUMSH_VERSION="@0@"'.format(meson.project_version())],
  dependencies: lib_dependencies,
  # A parent project's settings reach its subprojects.
  override_options: ['cpp_std=c++20', 'cpp_eh=default', 'cpp_rtti=true'],
  gnu_symbol_visibility: 'inlineshidden',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libumsh.map',
  link_depends: version_map,
  version: meson.project_version(),
  install: true,
)
umsh_dep = declare_dependency(link_with: libumsh, include_directories: public_include)

subdir('package')

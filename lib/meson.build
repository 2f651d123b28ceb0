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

lib_settings = {
  'include_directories': [public_include, lib_include],
  'cpp_args': lib_args + ['-DUMSH_VERSION="@0@"'.format(meson.project_version())],
  # A parent project's settings reach its subprojects.
  'override_options': ['cpp_std=c++20', 'cpp_eh=default', 'cpp_rtti=true'] +
                      (get_option('unity_library') ? ['unity=on', 'unity_size=36'] : []),
  'gnu_symbol_visibility': 'inlineshidden',
}

# An object of its own even in a unity build, so that test/backend can leave it out.
backend_table = static_library('backend-table', 'device/backends.cpp', pic: true, kwargs: lib_settings)

version_map = files('libumsh.map')
libumsh = library(
  'umsh',
  lib_sources,
  objects: backend_table.extract_all_objects(recursive: false),
  dependencies: lib_dependencies,
  kwargs: lib_settings,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libumsh.map',
  link_depends: version_map,
  version: meson.project_version(),
  install: true,
)
umsh_dep = declare_dependency(link_with: libumsh, include_directories: public_include)

subdir('package')

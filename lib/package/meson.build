# What pkg-config and CMake find. Meson's own generators would hand users the backends' compiler flags and
# `-pthread`, which nvcc refuses, and would need CMake to be installed.
uses_libcxx = meson.get_compiler('cpp').get_define('_LIBCPP_VERSION', prefix: '#include <version>') != ''
needed_by_archive = have_opencl ? ['OpenCL'] : []
needed_by_archive += [uses_libcxx ? 'c++' : 'stdc++', 'm', 'dl', 'pthread']
archive_flags = '-l' + ' -l'.join(needed_by_archive)

have_shared = get_option('default_library') != 'static'
have_static = get_option('default_library') != 'shared'

pc_values = {
  'version': meson.project_version(),
  'libs': have_shared ? '-lumsh' : '-lumsh ' + archive_flags,
  'private_libs': archive_flags,
}
configure_file(
  input: 'umsh.pc.in',
  output: 'umsh.pc',
  configuration: pc_values + {
    'prefix': get_option('prefix').replace(' ', '\\ '),
    'libdir': ('${prefix}' / get_option('libdir')).replace(' ', '\\ '),
    'includedir': ('${prefix}' / get_option('includedir')).replace(' ', '\\ '),
    'cflags': '-I${includedir}',
  },
  install_dir: get_option('libdir') / 'pkgconfig',
)
# For programs that use the build tree. pkg-config prefers it to its neighbour.
configure_file(
  input: 'umsh.pc.in',
  output: 'umsh-uninstalled.pc',
  configuration: pc_values + {
    'prefix': meson.project_source_root().replace(' ', '\\ '),
    'libdir': (meson.project_build_root() / 'lib').replace(' ', '\\ '),
    'includedir': '${prefix}/include',
    'cflags': '-I${includedir} -I${prefix}/cxx',
  },
)
devenv = environment()
devenv.prepend('PKG_CONFIG_PATH', meson.current_build_dir())
meson.add_devenv(devenv)

cmake_dir = get_option('libdir') / 'cmake/umsh'
cmake_values = configuration_data({
  'version': meson.project_version(),
  'major': meson.project_version().split('.')[0],
  'libdir': '${PACKAGE_PREFIX_DIR}' / get_option('libdir'),
  'includedir': '${PACKAGE_PREFIX_DIR}' / get_option('includedir'),
  'have_shared': have_shared.to_string(),
  'have_static': have_static.to_string(),
  'needed_by_archive': ';'.join(needed_by_archive),
})
import('cmake').configure_package_config_file(
  name: 'umsh',
  input: 'umshConfig.cmake.in',
  configuration: cmake_values,
  install_dir: cmake_dir,
)
configure_file(
  input: 'umshConfigVersion.cmake.in',
  output: '@BASENAME@',
  format: 'cmake@',
  configuration: cmake_values,
  install_dir: cmake_dir,
)

# The header-only C++ wrapper.
cxx_include = include_directories('.')
umsh_cxx_dep = declare_dependency(include_directories: cxx_include, dependencies: umsh_dep)
install_subdir('umsh', install_dir: get_option('includedir'))

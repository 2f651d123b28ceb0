matrix_dep = declare_dependency(
  link_with: static_library(
    'matrix',
    'matrix.cpp',
    kernel_files.process('matrix_kernels.h'),
    dependencies: launch_dep,
  ),
  dependencies: launch_dep,
)

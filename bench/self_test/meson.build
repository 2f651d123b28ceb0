self_test_dep = declare_dependency(
  link_with: static_library(
    'self_test',
    ['burst.cpp', 'control.cpp', 'litmus.cpp', 'self_test.cpp', kernel_files.process('self_test_kernels.h')],
    dependencies: harness_dep,
  ),
  dependencies: harness_dep,
)

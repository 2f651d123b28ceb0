load_by_hand_dep = declare_dependency(
  link_with: static_library('load_by_hand', 'by_hand.cpp', 'data_set.cpp', dependencies: [launch_dep, threads]),
  dependencies: [launch_dep, threads],
)
bench_sources += [files('rows.cpp', 'scratch.cpp'), kernel_files.process('load_kernels.h')]
bench_dependencies += load_by_hand_dep

if have_cuda
  executable('load-once', 'load_once.cpp', dependencies: load_by_hand_dep)
endif

bench_sources += [
  files('channels.cpp', 'locks.cpp', 'round_trips.cpp', 'busy.cpp', 'signals.cpp', 'svm_baselines.cpp'),
  kernel_files.process('control_kernels.h'),
]
if have_cuda
  bench_sources += cuda_files.process('baselines.cu')
  bench_dependencies += cuda_runtime_dep
endif

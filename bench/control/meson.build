bench_sources += [
  files('channels.cpp', 'locks.cpp', 'round_trips.cpp', 'signals.cpp'),
  kernel_files.process('control_kernels.h'),
]
if get_variable('have_cuda', false)
  bench_sources += cuda_files.process('baselines.cu')
  bench_dependencies += cuda_runtime_dep
endif

bench_sources += [
  files('copiers.cpp', 'cpu_rows.cpp', 'gpu_rows.cpp', 'policy_rows.cpp'),
  kernel_files.process('transfer_kernels.h'),
]

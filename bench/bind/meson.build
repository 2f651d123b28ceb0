bench_sources += [files('allocators.cpp', 'rows.cpp'), kernel_files.process('bind_kernels.h')]

bench_sources += [files('frame_rows.cpp', 'share_rows.cpp', 'vendor.cpp'), kernel_files.process('frame_kernels.h')]

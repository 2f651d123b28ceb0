lib_sources += files(
  'channel.cpp',
  'control.cpp',
  'guards.cpp',
  'kernel_arguments.cpp',
  'queued_signals.cpp',
  'retry.cpp',
  'signal.cpp',
  'small_batches.cpp',
  'watch.cpp',
)

# For one loop in small_batches.cpp, which GCC would not vectorise by itself. It links nothing.
lib_args += '-fopenmp-simd'

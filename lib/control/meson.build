lib_sources += files(
  'channel.cpp',
  'control.cpp',
  'guards.cpp',
  'kernel_arguments.cpp',
  'queued_signals.cpp',
  'retry.cpp',
  'signal.cpp',
  'watch.cpp',
)

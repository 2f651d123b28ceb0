lib_sources += files(
  'cpu_cache.cpp',
  'gpu_l2.cpp',
  'l2_drivers.cpp',
  'module.cpp',
  'module_pages.cpp',
  'report.cpp',
)

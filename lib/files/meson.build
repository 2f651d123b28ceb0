lib_sources += files(
  'engine.cpp',
  'load.cpp',
  'map.cpp',
  'methods.cpp',
  'page_cache.cpp',
  'source.cpp',
)

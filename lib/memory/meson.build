lib_sources += files(
  'block.cpp',
  'budget.cpp',
  'depot.cpp',
  'heap.cpp',
  'page_facts.cpp',
  'pages.cpp',
  'pool.cpp',
  'text_file.cpp',
)
lib_sources += files('../parallel.cpp')

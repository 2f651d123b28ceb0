lib_sources += files(
  'bind.cpp',
  'block.cpp',
  'budget.cpp',
  'depot.cpp',
  'hand_over.cpp',
  'heap.cpp',
  'page_facts.cpp',
  'pages.cpp',
  'pool.cpp',
  'release.cpp',
  'report.cpp',
  'text_file.cpp',
)

bench_sources += files('open_rows.cpp', 'query_rows.cpp')

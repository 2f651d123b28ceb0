bench_sources += files('rows.cpp')

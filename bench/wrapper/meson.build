bench_sources += files('cxx_row.cpp')
bench_dependencies += umsh_cxx_dep

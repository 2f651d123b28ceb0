lib_sources += files('mapping.cpp', 'open.cpp', 'runtimes.cpp', 'scratch.cpp', 'self_test.cpp')

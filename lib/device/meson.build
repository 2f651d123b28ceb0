lib_sources += files('backends.cpp', 'mapping.cpp', 'open.cpp', 'runtimes.cpp', 'scratch.cpp', 'self_test.cpp')

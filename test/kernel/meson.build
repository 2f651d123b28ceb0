# The guests download kernels and take minutes, so they run only from .ci/70-kernel.
executable('modules', 'cache.cpp', 'misuse.cpp', 'modules.cpp', 'pages.cpp', dependencies: test_dep)

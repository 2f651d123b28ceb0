harness_dep = declare_dependency(
  link_with: static_library('harness', 'process.cpp', 'runner.cpp', 'timing.cpp', dependencies: launch_dep),
  dependencies: [launch_dep, threads],
)

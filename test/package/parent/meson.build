# A project that takes libumsh as a subproject, with settings that libumsh cannot be compiled under.
project(
  'parent',
  ['c', 'cpp'],
  default_options: [
    'cpp_std=c++17', 'cpp_eh=none', 'cpp_rtti=false', 'default_library=static', 'libumsh:werror=true',
  ],
)

dependencies = [dependency('umsh', version: '>=1.0'), dependency('OpenCL')]
executable('parent-c', 'examples/serve_opencl.c', dependencies: dependencies, install: true)
executable(
  'parent-cxx',
  'examples/serve_opencl_cxx.cpp',
  dependencies: dependencies,
  override_options: ['cpp_eh=default'], # This example throws.
  install: true,
)

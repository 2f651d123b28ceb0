bench_include = include_directories('..')
kernel_includes = ['-I' + meson.project_source_root() / 'include', '-I' + meson.project_source_root() / 'bench']

launch_sources = files('launch.cpp')
launch_args = []
launch_dependencies = [umsh_dep]
nvcc_for_kernels = []

if have_opencl
  launch_sources += files('opencl.cpp')
  launch_args += '-DHAVE_OPENCL'
  launch_dependencies += opencl_dep
endif

if have_cuda
  launch_sources += files('cuda.cpp')
  launch_args += '-DHAVE_CUDA'
  launch_dependencies += [cuda_include_dep, meson.get_compiler('cpp').find_library('dl')]

  nvcc_args = ['-std=c++20', '-O2'] + cuda_arch_args
  if get_option('werror')
    nvcc_args += ['--Werror', 'all-warnings']
  endif
  nvcc_for_kernels = ['--nvcc', nvcc.full_path()] + nvcc_args

  # cuda_files.process('NAME.cu') gives an object, which needs cuda_runtime_dep.
  cuda_files = generator(
    nvcc,
    arguments: nvcc_args + kernel_includes + [
      '-Xcompiler=-fPIC,-Wall', '@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@',
    ],
    output: '@PLAINNAME@.o',
    depfile: '@PLAINNAME@.d',
  )
  toolkit = import('fs').parent(nvcc.full_path()) / '..'
  # Static, so that programs start where there is no toolkit or driver.
  cuda_runtime_dep = declare_dependency(
    dependencies: [
      meson.get_compiler('cpp').find_library(
        'cudart_static',
        dirs: [toolkit / 'lib64', toolkit / 'lib'],
      ),
      meson.get_compiler('cpp').find_library('dl'),
      meson.get_compiler('cpp').find_library('rt'),
      cuda_include_dep,
      threads,
    ],
  )
endif

# kernel_files.process('NAME.h') gives a source that defines `launch::Kernels NAME`.
kernel_files = generator(
  find_program('embed_kernels.py'),
  arguments: ['@INPUT@', '@OUTPUT@', '@DEPFILE@'] + kernel_includes + nvcc_for_kernels,
  output: '@BASENAME@.cpp',
  depfile: '@BASENAME@.d',
)

launch_dep = declare_dependency(
  link_with: static_library(
    'launch',
    launch_sources,
    include_directories: bench_include,
    cpp_args: launch_args,
    dependencies: launch_dependencies,
    override_options: ['unity=off'], # The backends' helpers have the same names.
    build_by_default: false,
  ),
  include_directories: bench_include,
  compile_args: launch_args,
  dependencies: launch_dependencies,
)

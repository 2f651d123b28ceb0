nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
cuda_version = '0'
if nvcc.found()
  cuda_version = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
endif
have_cuda = get_option('cuda').require(cuda_version.version_compare('>=12.2'),
                                       error_message: 'it needs CUDA 12.2 or later').allowed()
if not have_cuda
  message('The CUDA backend is off: no nvcc of CUDA 12.2 or later was found, or the `cuda` option is disabled')
  subdir_done()
endif

# nvcc knows where its headers are, whatever the toolkit's layout. Debian's are on the default path.
cuda_include_args = []
foreach line : run_command(nvcc, '--dryrun', '-E', '-x', 'cu', '/dev/null', check: true).stderr().split('\n')
  if line.startswith('#$ INCLUDES=') and line.contains('"-I')
    cuda_include_args = ['-isystem', line.split('"-I')[1].split('"')[0]]
  endif
endforeach
cuda_include_dep = declare_dependency(compile_args: cuda_include_args)

offered = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
wanted = {'orin': ['87'], 'spark': ['121']}.get(get_option('platform'), ['87', '90', '121'])
if get_option('gpu_architectures').length() > 0
  wanted = get_option('gpu_architectures')
endif
# PTX for every other GPU. The protocols need sm_70, and CUDA 13 begins at sm_75.
oldest = 'sm_70' in offered ? '70' : '75'
cuda_arch_args = ['-gencode=arch=compute_@0@,code=compute_@0@'.format(oldest), '-Wno-deprecated-gpu-targets']
foreach architecture : wanted
  if 'sm_' + architecture in offered
    cuda_arch_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
  endif
endforeach

self_test_fatbin = custom_target(
  'cuda_self_test.fatbin',
  input: '../lib/device/self_test_kernel.h',
  output: 'cuda_self_test.fatbin',
  depfile: 'cuda_self_test.d',
  command: [nvcc, '-x', 'cu', '-std=c++17', '--fatbin', cuda_arch_args,
            '-I', meson.project_source_root() / 'include', '-MD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'],
)
lib_sources += custom_target(
  'cuda_self_test',
  input: self_test_fatbin,
  output: 'cuda_self_test.h',
  command: [embed, '@INPUT@', '@OUTPUT@'],
)
lib_sources += files(
  'device.cpp',
  'driver.cpp',
  'gates.cpp',
  'mappings.cpp',
  'own_lines.cpp',
  'side_context.cpp',
  'survey.cpp',
)
lib_args += '-DUMSH_HAVE_CUDA'
lib_dependencies += [cuda_include_dep, meson.get_compiler('cpp').find_library('dl', required: false)]

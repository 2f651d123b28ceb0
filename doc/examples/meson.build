# Each example checks its own result. test/tools/ runs those in these lists on the devices that they fit.
examples_for_any = []
examples_for_opencl = []
examples_for_cuda = []

foreach name : ['inspect']
  examples_for_any += executable(name, name + '.c', dependencies: umsh_dep)
endforeach

# These come as NAME_opencl.c and NAME_cuda.cu.
foreach name : ['increment', 'serve']
  if have_opencl
    examples_for_opencl += executable(name + '_opencl', name + '_opencl.c', dependencies: [umsh_dep, opencl_dep])
  endif
  if have_cuda
    examples_for_cuda += executable(
      name + '_cuda',
      cuda_files.process(name + '_cuda.cu'),
      dependencies: [umsh_dep, cuda_runtime_dep],
      link_language: 'cpp',
    )
  endif
endforeach

if have_opencl
  examples_for_opencl += executable(
    'serve_opencl_cxx',
    'serve_opencl_cxx.cpp',
    dependencies: [umsh_cxx_dep, opencl_dep],
    override_options: ['cpp_std=c++17'],
  )
endif

subdir('frame_pipeline')
subdir('safetensors')
subdir('control')

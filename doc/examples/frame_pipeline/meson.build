frame_pipelines = {}
pipeline_sources = files('camera.c', 'pipeline.c')
if have_opencl
  frame_pipelines += {
    'opencl': executable(
      'frame_pipeline_opencl',
      [pipeline_sources, 'convert_opencl.c'],
      dependencies: [umsh_dep, opencl_dep],
    ),
  }
endif
if have_cuda
  frame_pipelines += {
    'cuda': executable(
      'frame_pipeline_cuda',
      [pipeline_sources, cuda_files.process('convert_cuda.cu')],
      dependencies: [umsh_dep, cuda_runtime_dep],
      link_language: 'cpp',
    ),
  }
endif

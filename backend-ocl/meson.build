opencl_loader = dependency('OpenCL', required: get_option('opencl'))
have_opencl = opencl_loader.found()
if not have_opencl
  message('The OpenCL backend is off: the ICD loader was not found, or the `opencl` option is disabled')
  subdir_done()
endif
opencl_dep = declare_dependency(dependencies: opencl_loader, compile_args: '-DCL_TARGET_OPENCL_VERSION=300')

lib_sources += files('api.cpp', 'device.cpp', 'mappings.cpp', 'survey.cpp')
lib_args += '-DUMSH_HAVE_OPENCL'
lib_dependencies += opencl_dep

foreach name, source : {
  'opencl_device_headers': '../include/umsh/device/kernel.h',
  'opencl_self_test': '../lib/device/self_test_kernel.h',
}
  lib_sources += custom_target(
    name,
    input: source,
    output: name + '.h',
    depfile: name + '.d',
    command: [embed, '@INPUT@', '@OUTPUT@', '--flatten', meson.project_source_root() / 'include',
              '--depfile', '@DEPFILE@'],
  )
endforeach

platform_source = files('platform.cpp')
lib_sources += platform_source + files(
  'names.cpp',
  'plan.cpp',
  'request.cpp',
  'route_choice.cpp',
)

if get_option('platform') == 'auto'
  lib_args += '-DUMSH_PINNED_PLATFORM=0'
else
  lib_args += '-DUMSH_PINNED_PLATFORM=UMSH_PLATFORM_' + get_option('platform').underscorify().to_upper()
endif

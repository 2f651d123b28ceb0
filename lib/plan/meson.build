lib_sources += files(
  'names.cpp',
  'plan.cpp',
  'platform.cpp',
  'request.cpp',
  'route_choice.cpp',
)

if get_option('platform') == 'auto'
  lib_args += '-DUMSH_PINNED_PLATFORM=0'
else
  lib_args += '-DUMSH_PINNED_PLATFORM=UMSH_PLATFORM_' + get_option('platform').underscorify().to_upper()
endif

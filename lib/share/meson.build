# DLPack has no pkg-config file. Debian and Ubuntu call it libdlpack-dev.
meson.get_compiler('cpp').has_header('dlpack/dlpack.h', required: true)

lib_sources += files(
  'areas.cpp',
  'attach.cpp',
  'cpu_access.cpp',
  'dlpack.cpp',
  'export.cpp',
  'import.cpp',
  'memfd.cpp',
  'no_device.cpp',
  'peers.cpp',
  'shared_pages.cpp',
)

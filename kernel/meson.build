if not get_option('kernel').disabled()
  fs = import('fs')
  kernel_dir = get_option('kernel_dir')
  if kernel_dir == ''
    kernel_dir = '/lib/modules' / run_command('uname', '-r', check: true).stdout().strip() / 'build'
  endif
  have_kernel = get_option('kernel').require(
    fs.exists(kernel_dir / 'Makefile'),
    error_message: kernel_dir + ' holds no kernel headers; install them or set -Dkernel_dir',
  ).allowed()
else
  have_kernel = false
endif

if have_kernel
  module_sources = files(
    'Kbuild',
    'arch.h',
    'arch_arm64.h',
    'arch_x86.h',
    'cache_device.c',
    'pages.h',
    'pages_buffer.c',
    'pages_device.c',
    'pages_dma_buf.c',
    'pages_mapping.c',
    'request.h',
    'umsh_ioctl.h',
  )
  custom_target(
    'kernel-modules',
    command: [find_program('build-modules'), kernel_dir, '@OUTDIR@'],
    depend_files: module_sources,
    output: ['umsh_pages.ko', 'umsh_cache.ko'],
    build_by_default: true,
  )

  # DKMS builds, signs and installs them from these, again for each new kernel.
  install_data(module_sources, 'dkms.conf', install_dir: 'src' / 'umsh-' + meson.project_version())
  install_data('60-umsh.rules', install_dir: 'lib' / 'udev' / 'rules.d')
endif

if build_examples
  subdir('examples')
endif

doxygen = find_program('doxygen', version: '>=1.9.1', required: docs_option)
if doxygen.found()
  custom_target(
    'html',
    output: 'html',
    depfile: 'html.d',
    command: [find_program('reference/build_html.py'), doxygen, meson.project_version(), '@OUTPUT@', '@DEPFILE@'],
    env: {'PYTHONDONTWRITEBYTECODE': '1'},
    install: true,
    install_dir: get_option('datadir') / 'doc/libumsh',
  )
endif

test(
  'exports',
  find_program('python3'),
  args: [files('exports_test.py'), libumsh, meson.project_source_root() / 'include'],
  suite: ['package', 'unsanitized'],
  timeout: 120,
)

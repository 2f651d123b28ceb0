docs_test = ['-B', files('docs_test.py')]

# Only a build of every example can tell whether an excerpt's file is compiled.
builds_everything = build_examples and build_bench and have_cuda and have_opencl and get_option('platform') == 'auto'
test(
  'docs-text',
  python,
  args: [docs_test, 'Text'] + (builds_everything ? [meson.global_build_root() / 'build.ninja'] : []),
  suite: ['core', 'unsanitized'],
  timeout: 120,
)

if have_opencl and get_option('default_library') != 'static'
  test(
    'docs-code',
    with_device,
    args: [
      python.full_path(),
      docs_test,
      'Code',
      ' '.join(meson.get_compiler('c').cmd_array()),
      ' '.join(meson.get_compiler('cpp').cmd_array()),
      libumsh,
    ],
    env: 'UMSH_DEVICE=opencl:0',
    suite: ['core', 'unsanitized'],
    timeout: 300,
  )
endif

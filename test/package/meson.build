python = find_program('python3')
headers = meson.project_source_root() / 'include'

if get_option('default_library') == 'static'
  subdir_done() # It has no exports.
endif

slow = {'suite': ['package', 'slow'], 'timeout': 1500}
exports_test = [files('exports_test.py'), libumsh, headers, meson.project_source_root() / 'cxx']
test('exports', python, args: [exports_test, 'Interface'], suite: ['package', 'unsanitized'], timeout: 120)
test('cxx-headers', python, args: [exports_test, 'CxxHeaders'], kwargs: slow)

# These need what setup.sh installs.
abi = [libumsh, headers, meson.current_source_dir() / 'libumsh.abi']
run_target('renew-abi', command: [python, files('abi.py'), 'renew', abi])
test('abi', python, args: [files('abi.py'), 'check', abi], kwargs: slow)
test('abi-breaks', python, args: [files('abi_test.py'), abi], kwargs: slow)
foreach route : ['debs', 'tarball', 'clone']
  test('package-' + route, python, args: files(route + '_test.py'), priority: 1, kwargs: slow)
endforeach

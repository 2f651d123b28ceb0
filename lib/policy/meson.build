arch_files = {'x86_64': files('../arch/x86_64.cpp'), 'aarch64': files('../arch/arm64.cpp')}
if host_machine.cpu_family() not in arch_files
  error('libumsh has cache code for x86-64 and arm64 only, not for ' + host_machine.cpu_family())
endif
arch_sources = arch_files[host_machine.cpu_family()]

lib_sources += [arch_sources, files('policy.cpp')]

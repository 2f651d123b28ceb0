if have_opencl
  foreach name : ['signal', 'token', 'mutex', 'relaunch']
    examples_for_opencl += executable(name, name + '.c', dependencies: [umsh_dep, opencl_dep])
  endforeach
endif

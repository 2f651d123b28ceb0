json_dep = dependency('nlohmann_json', include_type: 'system')
tool_dep = declare_dependency(
  link_with: static_library(
    'tool',
    'command_line.cpp',
    dependencies: [launch_dep, dependency('CLI11', include_type: 'system')],
    override_options: ['optimization=0', 'debug=false'], # Nothing here is timed, and CLI11 compiles slowly.
  ),
  dependencies: launch_dep,
)

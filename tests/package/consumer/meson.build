project('consumer', 'cpp', default_options: ['cpp_std=c++20', 'warning_level=3', 'werror=true', 'debug=false'])
add_project_arguments(get_option('defines'), language: 'cpp')

mainspring = dependency('mainspring')
tables = generator(find_program('mainspring', native: true),
  output: '@BASENAME@.mainspring.hpp', depfile: '@BASENAME@.mainspring.d',
  arguments: ['generate', '@INPUT@', '-o', '@OUTPUT@', '--depfile', '@DEPFILE@', '-p', '.'])
service = static_library('service', 'service.cpp', dependencies: dependency('mainspring-flags'))
executable('consumer', 'main.cpp', tables.process('service.hpp'), link_with: service, dependencies: mainspring)

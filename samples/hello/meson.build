project('hello', 'cpp', default_options: ['cpp_std=c++20'])

mainspring = dependency('mainspring')
tables = generator(find_program('mainspring', native: true),
  output: '@BASENAME@.mainspring.hpp', depfile: '@BASENAME@.mainspring.d',
  arguments: ['generate', '@INPUT@', '-o', '@OUTPUT@', '--depfile', '@DEPFILE@', '-p', '.'])
executable('hello', 'main.cpp', tables.process('greeter.hpp'), dependencies: mainspring)

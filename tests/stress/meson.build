stress = executable('stress', 'stress.cpp', tables.process('actor.hpp'), dependencies: mainspring_dep)
test('stress', stress, args: '5', suite: 'runtime', timeout: 300)

# Sanitizers have a malloc of their own.
if get_option('b_sanitize') == 'none' and cxx.has_function('__libc_malloc')
  allocation_test = executable(
    'allocation_test',
    'allocation_test.cpp',
    dependencies: [test_dep, mainspring_dep],
  )
  test('allocation', allocation_test, timeout: 300)
endif

wrapping_tables = generator(
  mainspring_tool,
  output: '@BASENAME@.mainspring.hpp',
  depfile: '@BASENAME@.mainspring.d',
  arguments: [generate, '--around', 'shop::logged', '--around', 'shop::guarded'],
)

service_test = executable(
  'service_test',
  'asio_test.cpp',
  'calls_test.cpp',
  'configured_test.cpp',
  'interceptor_test.cpp',
  'lifetime_test.cpp',
  'run_test.cpp',
  wrapping_tables.process('wrapped.hpp'),
  tables.process('coroutines.hpp', 'cyclic_parts.hpp', 'more_parts.hpp', 'parts.hpp', 'runs.hpp', 'services.hpp'),
  dependencies: [test_dep, mainspring_dep, boost],
)
test('service', service_test, suite: 'runtime', timeout: 300)

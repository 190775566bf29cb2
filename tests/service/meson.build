service_test = executable(
  'service_test',
  'asio_test.cpp',
  'calls_test.cpp',
  'configured_test.cpp',
  'lifetime_test.cpp',
  tables.process('coroutines.hpp', 'cyclic_parts.hpp', 'more_parts.hpp', 'parts.hpp', 'services.hpp'),
  dependencies: [test_dep, mainspring_dep, boost],
)
test('service', service_test, suite: 'runtime', timeout: 300)

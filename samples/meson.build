# A user's project says `dependency('mainspring')` and `find_program('mainspring', native: true)`.
generate = ['generate', '@INPUT@', '-o', '@OUTPUT@', '--depfile', '@DEPFILE@', '-p', '.']
tables = generator(
  mainspring_tool,
  output: '@BASENAME@.mainspring.hpp',
  depfile: '@BASENAME@.mainspring.d',
  arguments: generate,
)
bus_tables = generator(
  mainspring_tool,
  output: '@BASENAME@.mainspring.hpp',
  depfile: '@BASENAME@.mainspring.d',
  arguments: [generate, '--namespace', 'bus'],
)

shop_tables = generator(
  mainspring_tool,
  output: '@BASENAME@.mainspring.hpp',
  depfile: '@BASENAME@.mainspring.d',
  arguments: [generate, '--around', 'shop::timed', '--around', 'shop::cached', '--around', 'shop::transactional'],
)

samples = []
foreach name, sources : {
  'beast_service': tables.process('beast_service/primes.hpp'),
  'changing_cron': [],
  'event_bus': bus_tables.process('event_bus/listeners.hpp'),
  'fan_out': tables.process('fan_out/prices.hpp'),
  'hello': tables.process('hello/greeter.hpp'),
  'interceptors': shop_tables.process('interceptors/till.hpp'),
  'overload': [],
  'tenants': tables.process('tenants/sync.hpp'),
  'xml_task': tables.process('xml_task/reports.hpp'),
}
  samples += executable(name, name / 'main.cpp', sources, dependencies: [mainspring_dep, boost])
endforeach

orders_sample = executable(
  'orders',
  'orders/main.cpp',
  'orders/order_book.cpp',
  'orders/serve.cpp',
  'orders/shop.cpp',
  tables.process('orders/shop.hpp'),
  cpp_args: has_admin ? ['-DWITH_ADMIN'] : [],
  dependencies: [mainspring_dep, mainspring_admin_dep],
)
samples += orders_sample

subdir('cluster')

samples_built = meson.current_build_dir()
samples_sources = meson.current_source_dir()

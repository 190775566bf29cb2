if not mainspring_sqlite_dep.found() or not mainspring_postgres_dep.found()
  subdir_done()
endif

store_dependencies = [mainspring_sqlite_dep, mainspring_postgres_dep]

store_test = executable(
  'store_test',
  'call_test.cpp',
  'contract_test.cpp',
  'database.cpp',
  'postgres_test.cpp',
  'restart_test.cpp',
  'scenario_test.cpp',
  'sqlite_test.cpp',
  tables.process('courier.hpp'),
  dependencies: [test_dep, mainspring_internal_dep, store_dependencies, sqlite3, libpq],
)
store_node = executable(
  'store_node',
  'node.cpp',
  tables.process('courier.hpp'),
  include_directories: '..',
  dependencies: store_dependencies,
)

test(
  'memory',
  store_test,
  args: '--test-suite=scenarios',
  env: {'MAINSPRING_POSTGRES_URL': '', 'MAINSPRING_NO_STORE': '1'},
  suite: 'store',
  timeout: 300,
)

test(
  'sqlite',
  store_test,
  args: '--test-suite=scenarios,contract,sqlite',
  env: {'MAINSPRING_POSTGRES_URL': ''},
  suite: 'store',
  timeout: 300,
)

# Each of these starts a server of its own.
foreach name, command : {
  'postgres': [files('../../samples/cluster/throwaway_postgres.py'), store_test, '--test-suite=scenarios,contract,postgres'],
  'cluster': [files('cluster_test.py'), store_node],
  'faults': [files('faults.py'), store_node, '--faults', '6'],
  'failover': [files('../../samples/cluster/failover.py'), cluster_node, '--lease', '2s'],
}
  test(name, python, args: command, env: python_env, suite: 'store', timeout: 600)
endforeach

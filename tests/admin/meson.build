has_sqlite = mainspring_sqlite_dep.found()
admin_service = executable(
  'service',
  'service.cpp',
  cpp_args: has_sqlite ? ['-DWITH_SQLITE'] : [],
  dependencies: [mainspring_admin_dep, mainspring_sqlite_dep],
)

admin_env = [
  python_env,
  'SERVICE=' + admin_service.full_path(),
  'WITH_SQLITE=' + (has_sqlite ? '1' : ''),
]

foreach name : ['api', 'server', 'metrics']
  test(
    'admin ' + name,
    python,
    args: files(name + '_test.py'),
    env: admin_env,
    depends: admin_service,
    suite: 'admin',
    timeout: 300,
  )
endforeach

test(
  'admin client',
  python,
  args: files('client_test.py'),
  env: [admin_env, 'TOOL=' + mainspring_tool.full_path()],
  depends: [admin_service, mainspring_tool],
  suite: 'admin',
  timeout: 300,
)

test(
  'admin browser',
  python,
  args: files('browser_test.py'),
  env: [admin_env, 'ORDERS=' + orders_sample.full_path()],
  depends: [admin_service, orders_sample],
  suite: 'admin',
  timeout: 300,
)

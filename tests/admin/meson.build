has_sqlite = mainspring_sqlite_dep.found()
admin_service = executable(
  'service',
  'service.cpp',
  cpp_args: has_sqlite ? ['-DWITH_SQLITE'] : [],
  dependencies: [mainspring_admin_dep, mainspring_sqlite_dep],
)

admin_env = {
  'SERVICE': admin_service.full_path(),
  'WITH_SQLITE': has_sqlite ? '1' : '',
  'PYTHONDONTWRITEBYTECODE': '1',
}

foreach name : ['api', 'server', 'metrics']
  test(
    'admin ' + name,
    find_program('python3'),
    args: files(name + '_test.py'),
    env: admin_env,
    depends: admin_service,
    timeout: 300,
  )
endforeach

# What follows is left out when the tool is not built.
admin_env += {'TOOL': mainspring_tool.full_path()}
test(
  'admin client',
  find_program('python3'),
  args: files('client_test.py'),
  env: admin_env,
  depends: [admin_service, mainspring_tool],
  timeout: 300,
)

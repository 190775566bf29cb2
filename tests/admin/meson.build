admin_service = executable('service', 'service.cpp', dependencies: mainspring_admin_dep)

admin_env = environment({
  'SERVICE': admin_service.full_path(),
  'PYTHONDONTWRITEBYTECODE': '1',
})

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

prometheus = dependency('prometheus-cpp-core', include_type: 'system', required: get_option('admin'))

has_admin = prometheus.found()
if not has_admin
  mainspring_admin_dep = dependency('', required: false)
  subdir_done()
endif

dashboard_source = custom_target(
  input: files(
    'web/api.js',
    'web/charts.js',
    'web/dashboard.css',
    'web/dom.js',
    'web/format.js',
    'web/icon.svg',
    'web/index.html',
    'web/job.js',
    'web/main.js',
    'web/reschedule.js',
    'web/tables.js',
  ),
  output: 'assets.cpp',
  command: [find_program('embed.py'), '@OUTPUT@', '@INPUT@'],
)

libmainspring_admin = library(
  'mainspring-admin',
  files(
    'admin.cpp',
    'api.cpp',
    'job_snapshot.cpp',
    'forecast.cpp',
    'guard.cpp',
    'json.cpp',
    'metrics.cpp',
    'options.cpp',
    'recorder.cpp',
    'server.cpp',
    'target.cpp',
    'trigger_form.cpp',
  ),
  dashboard_source,
  dependencies: [mainspring_internal_dep, json_library, prometheus],
  version: meson.project_version(),
  install: true,
)

mainspring_admin_dep = declare_dependency(
  link_with: libmainspring_admin,
  dependencies: mainspring_dep,
)
meson.override_dependency('mainspring-admin', mainspring_admin_dep)

install_data('alerts.yml', install_dir: get_option('datadir') / 'mainspring')

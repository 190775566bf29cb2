runtime_sources += files(
  'app.cpp',
  'asio.cpp',
  'built_in_processors.cpp',
  'components.cpp',
  'core.cpp',
  'core_config.cpp',
  'core_objects.cpp',
  'executors.cpp',
  'job_registry.cpp',
  'managed_object.cpp',
  'shutdown.cpp',
  'testing.cpp',
)

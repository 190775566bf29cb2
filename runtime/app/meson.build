runtime_sources += files(
  'app.cpp',
  'asio.cpp',
  'built_in_processors.cpp',
  'components.cpp',
  'core.cpp',
  'core_config.cpp',
  'core_objects.cpp',
  'executors.cpp',
  'job_book.cpp',
  'managed_object.cpp',
  'stopper.cpp',
  'testing.cpp',
)

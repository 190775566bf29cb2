runtime_sources += files(
  'adaptive_mutex.cpp',
  'platform.cpp',
  'reporter.cpp',
  'suggest.cpp',
)

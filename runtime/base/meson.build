runtime_sources += files(
  'platform.cpp',
  'reporter.cpp',
  'spin_lock.cpp',
  'suggest.cpp',
)

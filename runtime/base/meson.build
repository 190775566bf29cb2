runtime_sources += files('reporter.cpp', 'spin_lock.cpp', 'suggest.cpp')

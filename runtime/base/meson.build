runtime_sources += files('suggest.cpp')

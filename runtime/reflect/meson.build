json_library = dependency('boost', version: '>=1.81', modules: ['json'])

runtime_sources += files('invoke.cpp', 'json.cpp', 'stored_text.cpp')
runtime_dependencies += json_library

runtime_sources += files(
  'app_settings.cpp',
  'calendar_settings.cpp',
  'config.cpp',
  'document.cpp',
  'job_spec.cpp',
  'placeholders.cpp',
  'read_toml.cpp',
  'read_xml.cpp',
  'setting.cpp',
)
runtime_dependencies += [
  dependency('tomlplusplus', include_type: 'system'),
  dependency('pugixml', include_type: 'system'),
]

time_sources = files(
  'calendar.cpp',
  'cron.cpp',
  'cron_describe.cpp',
  'cron_parse.cpp',
  'cron_search.cpp',
  'duration.cpp',
  'job_options.cpp',
  'trigger.cpp',
  'zone.cpp',
  'zone_table.cpp',
)
runtime_sources += time_sources
# Debian's cctz has no pkg-config file.
cctz = cxx.find_library('cctz', has_headers: 'cctz/time_zone.h')
runtime_dependencies += cctz

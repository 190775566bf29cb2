# Debian's RapidCheck has no pkg-config file.
rapidcheck = cxx.find_library('rapidcheck', has_headers: 'rapidcheck.h')

# Fixed rules, so that an update of the machine's tzdata changes no answer.
test_zones = custom_target(
  input: 'data/zones.zi',
  output: 'zoneinfo',
  command: [find_program('zic', dirs: '/usr/sbin'), '-b', 'fat', '-d', '@OUTPUT@', '@INPUT@'],
)

test(
  'time',
  executable(
    'time_test',
    'cron_property_test.cpp',
    'cron_test.cpp',
    'time_test.cpp',
    cpp_args: '-Wno-deprecated-declarations',  # RapidCheck uses std::aligned_storage.
    dependencies: [mainspring_dep, test_dep, rapidcheck, cctz],
  ),
  depends: test_zones,
  env: {'TZDIR': test_zones.full_path()},
  workdir: meson.current_source_dir(),
  timeout: 120,
)

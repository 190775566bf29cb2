test(
  'config',
  executable(
    'config_test',
    'config_test.cpp',
    'job_spec_test.cpp',
    dependencies: [mainspring_internal_dep, test_dep],
  ),
  workdir: meson.current_source_dir(),
)

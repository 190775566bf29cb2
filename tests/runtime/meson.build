runtime_test = executable(
  'runtime_test',
  'combine_test.cpp',
  'control_test.cpp',
  'due_queue_test.cpp',
  'executor_test.cpp',
  'flood_test.cpp',
  'future_test.cpp',
  'platform_test.cpp',
  'policy_test.cpp',
  'reentry_test.cpp',
  'timing_test.cpp',
  dependencies: [test_dep, mainspring_internal_dep],
)
test('runtime', runtime_test, suite: 'runtime', timeout: 300)

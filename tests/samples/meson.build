test(
  'samples',
  python,
  args: [files('samples_test.py'), samples_built, samples_sources],
  env: [python_env, 'ASAN_OPTIONS=verify_asan_link_order=0'],
  depends: samples,
  timeout: 300,
)

billing_test = executable(
  'billing_test',
  samples_sources / 'testing/billing_test.cpp',
  tables.process(samples_sources / 'testing/billing.hpp'),
  dependencies: [test_dep, mainspring_dep],
)
test('a user\'s test', billing_test)

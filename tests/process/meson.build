probe = executable('probe', 'probe.cpp', tables.process('probe.hpp'), dependencies: mainspring_dep)

global_app = executable('global_app', 'global_app.cpp', dependencies: [mainspring_dep, boost])

# libfaketime and a sanitizer's runtime both want to be loaded first.
only = get_option('b_sanitize') == 'none' ? [] : ['Stopping']
test(
  'process',
  python,
  args: [files('process_test.py'), probe, global_app, only],
  env: python_env,
  suite: 'runtime',
  timeout: 300,
)

test(
  'misuse',
  python,
  args: [
    files('misuse_test.py'),
    cxx.cmd_array(),
    ['-std=c++20', '-fsyntax-only', '-w', '-x', 'c++', files('misuse.cpp.in')],
    '-I' + meson.project_source_root() / 'runtime/include',
    '-I' + meson.current_source_dir(),
    '-I' + probe.full_path() + '.p',
  ],
  depends: probe,
  timeout: 300,
)

# Debian 12's doctest has no pkg-config file.
cxx.has_header('doctest/doctest.h', required: true)
# Optimising the tests would take far longer than running them. The samples are optimised.
doctest_flags = ['-O0']
if cxx.get_id() == 'clang'
  # It warns of doctest's __COUNTER__, and of the <ciso646> that doctest includes.
  doctest_flags += ['-Wno-c2y-extensions', '-Wno-#warnings']
endif
test_main = static_library('test_main', 'support/main.cpp', cpp_args: doctest_flags)
test_dep = declare_dependency(
  compile_args: doctest_flags,
  include_directories: include_directories('.'),
  link_with: test_main,
)
python = find_program('python3')
python_env = ['PYTHONPATH=' + meson.current_source_dir() / 'support', 'PYTHONDONTWRITEBYTECODE=1']

subdir('time')
subdir('config')
subdir('runtime')
subdir('codegen')
subdir('service')
subdir('process')
subdir('stress')
subdir('samples')
subdir('docs')
subdir('layers')
subdir('package')
subdir('bench')
subdir('store')
if has_admin
  subdir('admin')
endif
if get_option('fuzz')
  subdir('fuzz')
endif

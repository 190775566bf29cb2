project(
  'mainspring',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=none',
    'debug=false',
    'warning_level=3',
    'optimization=2',
    'default_library=static',
    'unity=on',
    'unity_size=100',
    'werror=false',
    'pkgconfig.relocatable=true',
  ],
)

cxx = meson.get_compiler('cpp')
oldest_compiler = {'gcc': '16', 'clang': '22'}.get(cxx.get_id(), '0')
if cxx.version().version_compare('<' + oldest_compiler)
  error('Mainspring needs GCC 16 or Clang 22, not', cxx.get_id(), cxx.version())
endif
# The sources are C++23, which Debian 12's Meson cannot name. The public headers also suit C++20.
if get_option('cpp_std').split('++')[-1] not in ['23', '2b', '26', '2c']
  add_project_arguments('-std=c++23', language: 'cpp')
endif
add_project_arguments('-Wconversion', '-Wshadow', language: 'cpp')
# Without this, GCC inlines none of a library's own functions into position-independent code.
add_project_arguments('-fno-semantic-interposition', language: 'cpp')

subdir('runtime')
subdir('codegen')
subdir('runtime/package')
if get_option('tests') and not meson.is_subproject()
  subdir('samples')
  subdir('tests')
endif

project(
  'mainspring',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=c++20',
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

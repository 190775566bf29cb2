project(
  'mainspring',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=c++20',
    'buildtype=release',
    'warning_level=3',
    'default_library=static',
  ],
)

cxx = meson.get_compiler('cpp')
add_project_arguments('-Wconversion', '-Wshadow', language: 'cpp')

subdir('runtime')
subdir('codegen')
if get_option('tests') and not meson.is_subproject()
  subdir('tests')
endif

# How other builds find Mainspring: as a subproject, by pkg-config, and from CMake.

install_subdir('../include/mainspring', install_dir: get_option('includedir'))

meson.override_dependency('mainspring', mainspring_dep)
meson.override_dependency('mainspring-flags', mainspring_flags_dep)

pkgconfig = import('pkgconfig')
pkgconfig.generate(
  name: 'mainspring-flags',
  description: 'What a target needs to include headers with Mainspring\'s attributes',
  version: meson.project_version(),
  extra_cflags: attribute_flags,
)
pkgconfig.generate(
  libmainspring,
  description: 'Scheduled jobs and asynchronous calls for C++ services',
  extra_cflags: attribute_flags,
  variables: is_disabler(mainspring_tool) ? [] : ['tool=${prefix}' / get_option('bindir') / 'mainspring'],
)

foreach name : ['admin', 'postgres', 'sqlite']
  if is_variable(f'libmainspring_@name@')
    pkgconfig.generate(
      get_variable(f'libmainspring_@name@'),
      description: f'Mainspring\'s optional @name@ library',
      requires: libmainspring,
    )
  endif
endforeach

cmake_folder = get_option('libdir') / 'cmake/mainspring'
install_data('mainspring-config.cmake', 'mainspring-generate.cmake', install_dir: cmake_folder)
configure_file(
  input: 'mainspring-config-version.cmake.in',
  output: 'mainspring-config-version.cmake',
  configuration: {'version': meson.project_version()},
  install_dir: cmake_folder,
)

installed = [libmainspring, mainspring_tool]
foreach name : ['admin', 'postgres', 'sqlite']
  installed += get_variable(f'libmainspring_@name@', disabler())
endforeach

# A consumer would have to be built with the same sanitizers.
if get_option('b_sanitize') == 'none' and get_option('default_library') == 'static'
  # Apart, so that they run side by side.
  foreach way : ['Subproject', 'Shared', 'Installed']
    test(
      'package ' + way.to_lower(),
      python,
      args: [files('package_test.py'), meson.project_build_root(), way],
      depends: installed,
      priority: 100,
      timeout: 1500,
    )
  endforeach
endif

public_includes = include_directories('include')
private_includes = include_directories('.')

threads = dependency('threads')
boost = dependency('boost', version: '>=1.81')

# Each folder adds its own files and libraries, and uses only the folders before it.
runtime_sources = []
runtime_dependencies = [threads, boost]
subdir('base')
subdir('time')
subdir('execute')
subdir('reflect')
subdir('invoke')
subdir('jobs')
subdir('schedule')
subdir('config')
subdir('app')

# GCC warns of `always_inline` on a function that other files can also call. In so large a unit it
# would also use up its allowance for inlining, and then leave even a lock's release as a call.
inlining_flags = ['-Wno-attributes', '--param=inline-unit-growth=150']

libmainspring = library(
  'mainspring',
  runtime_sources,
  include_directories: [public_includes, private_includes],
  cpp_args: cxx.get_id() == 'gcc' ? inlining_flags : [],
  dependencies: runtime_dependencies,
  version: meson.project_version(),
  install: true,
)

# The compiler does not know Mainspring's attributes. The tool catches misspelt ones instead.
attribute_flags = ['-Wno-attributes']
mainspring_flags_dep = declare_dependency(
  include_directories: public_includes,
  compile_args: attribute_flags,
)
mainspring_dep = declare_dependency(
  link_with: libmainspring,
  dependencies: [mainspring_flags_dep, threads],
)

# For the project's own code that reaches behind the public headers.
mainspring_internal_dep = declare_dependency(
  include_directories: private_includes,
  dependencies: mainspring_dep,
)

subdir('admin')
subdir('store')

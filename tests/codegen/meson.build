generate_arguments = ['generate', '@INPUT@', '-o', '@OUTPUT@', '--depfile', '@DEPFILE@', '-p', '.']
fixture_tables = generator(
  mainspring_tool,
  output: '@BASENAME@.mainspring.hpp',
  depfile: '@BASENAME@.mainspring.d',
  arguments: generate_arguments + ['--namespace', 'shop', '@EXTRA_ARGS@'],
)

# Nothing registers itself, so a linker has nothing to drop from this.
fixture_library = static_library(
  'fixture_library',
  'fixtures/library.cpp',
  dependencies: mainspring_dep,
)

codegen_test = executable(
  'codegen_test',
  'async_test.cpp',
  'durable_test.cpp',
  'reflection_test.cpp',
  fixture_tables.process(
    'fixtures/arguments.hpp',
    'fixtures/classes.hpp',
    'fixtures/durable.hpp',
    'fixtures/library.hpp',
    'fixtures/north/parts.hpp',
    'fixtures/south/parts.hpp',
    'fixtures/syntax.hpp',
    'fixtures/templates.hpp',
    'async_test.cpp',
    preserve_path_from: meson.current_source_dir(),
  ),
  fixture_tables.process(
    'fixtures/members.hpp',
    extra_args: ['--component', 'vendor::Gauge'],
    preserve_path_from: meson.current_source_dir(),
  ),
  cpp_args: '-DPERIOD_FROM_THE_BUILD=7min',
  link_with: fixture_library,
  dependencies: [test_dep, mainspring_internal_dep],
)
test('generated code', codegen_test, suite: 'codegen')

foreach name : ['errors', 'builds', 'commands', 'real_headers']
  test(
    'tool ' + name,
    python,
    args: ['-B', files(name + '_test.py')],
    env: {
      'MAINSPRING': mainspring_tool.full_path(),
      'MAINSPRING_INCLUDE': meson.project_source_root() / 'runtime/include',
      'CXX': ' '.join(cxx.cmd_array()),
    },
    depends: mainspring_tool,
    suite: 'codegen',
    timeout: 600,
  )
endforeach

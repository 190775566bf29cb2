# libclang has no .pc file, and llvm-config may name a version whose headers are not installed.
libclang_prefixes = []
if get_option('libclang') != ''
  libclang_prefixes += get_option('libclang')
else
  foreach age : range(25)
    major = 40 - age
    libclang_prefixes += [f'/usr/lib/llvm-@major@', f'/usr/lib64/llvm@major@', f'/usr/lib/llvm@major@']
  endforeach
  libclang_prefixes += ['/usr/local', '/usr']
endif

fs = import('fs')
libclang = dependency('', required: false)
clang_resources = ''
foreach prefix : get_option('tool').allowed() ? libclang_prefixes : []
  if not fs.is_file(prefix / 'include/clang-c/Index.h')
    continue
  endif
  headers = include_directories(prefix == '/usr' ? '.' : prefix / 'include', is_system: true)
  folders = [prefix / 'lib', prefix / 'lib64']
  library = cxx.find_library('clang', dirs: folders, required: false)
  # This function came with version 16.
  if not library.found() or not cxx.has_header_symbol(
    'clang-c/Index.h',
    'clang_getUnqualifiedType',
    include_directories: headers,
  )
    continue
  endif
  libclang = declare_dependency(include_directories: headers, dependencies: library)
  foreach major : range(16, 41)
    foreach folder : folders
      if fs.is_file(folder / f'clang/@major@/include/stddef.h')
        clang_resources = folder / f'clang/@major@'
      endif
    endforeach
  endforeach
  libclang_folders = ':'.join(folders)
  break
endforeach

if not libclang.found()
  if get_option('tool').enabled() or (get_option('tool').auto() and get_option('libclang') != '')
    error(
      'The tool needs libclang 16 or later with clang-c/Index.h (Debian: libclang-19-dev).',
      'Name its prefix with -Dlibclang=DIR, or build the runtime alone with -Dtool=disabled.',
    )
  endif
  message('Building the runtime alone, without the mainspring tool')
  mainspring_tool = disabler()
  subdir_done()
endif

# Each folder uses only those before it: model, then scan, check and emit, then cli.
mainspring_tool = executable(
  'mainspring',
  'model/diagnostics.cpp',
  'model/files.cpp',
  'model/source.cpp',
  'scan/accounting.cpp',
  'scan/annotation_reader.cpp',
  'scan/attribute_parser.cpp',
  'scan/bound_type.cpp',
  'scan/clang.cpp',
  'scan/class_reader.cpp',
  'scan/compile_database.cpp',
  'scan/constants.cpp',
  'scan/flags.cpp',
  'scan/include_cache.cpp',
  'scan/include_walk.cpp',
  'scan/lexer.cpp',
  'scan/literal.cpp',
  'scan/outline.cpp',
  'scan/overlay.cpp',
  'scan/scan.cpp',
  'scan/type_reader.cpp',
  'check/arguments.cpp',
  'check/async.cpp',
  'check/check.cpp',
  'check/components.cpp',
  'check/durable.cpp',
  'check/inherit.cpp',
  'emit/depfile.cpp',
  'emit/header.cpp',
  'emit/spelling.cpp',
  'emit/subclass.cpp',
  'emit/table.cpp',
  'cli/cron.cpp',
  'cli/generate.cpp',
  'cli/jobs.cpp',
  'cli/list.cpp',
  'cli/main.cpp',
  'cli/scan_options.cpp',
  cpp_args: [
    '-DMAINSPRING_VERSION="@0@"'.format(meson.project_version()),
    f'-DMAINSPRING_CLANG_RESOURCES="@clang_resources@"',
  ],
  dependencies: [mainspring_internal_dep, libclang, json_library, dependency('CLI11', include_type: 'system')],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir') + ':' + libclang_folders,
)

if meson.can_run_host_binaries()
  meson.override_find_program('mainspring', mainspring_tool)
endif

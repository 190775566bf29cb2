# libclang has no .pc file, and llvm-config may name a version whose headers are not installed.
libclang_prefixes = []
if get_option('libclang') != ''
  libclang_prefixes += get_option('libclang')
else
  foreach age : range(19)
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
  if not library.found()
    continue
  endif
  foreach major : range(22, 41)
    foreach folder : folders
      if fs.is_file(folder / f'clang/@major@/include/stddef.h')
        clang_resources = folder / f'clang/@major@'
      endif
    endforeach
  endforeach
  # An older one cannot read the headers of GCC 16's library.
  if clang_resources == ''
    continue
  endif
  libclang = declare_dependency(include_directories: headers, dependencies: library)
  libclang_folders = ':'.join(folders)
  break
endforeach

if not libclang.found()
  if get_option('tool').enabled() or (get_option('tool').auto() and get_option('libclang') != '')
    error(
      'The tool needs libclang 22 or later with its headers (Debian: libclang-22-dev).',
      'Name its prefix with -Dlibclang=DIR, or build the runtime alone with -Dtool=disabled.',
    )
  endif
  message('Building the runtime alone, without the mainspring tool')
  mainspring_tool = disabler()
  subdir_done()
endif

# libclang would take the system's standard library, which may be older than the compiler's.
gcc_folder = fs.parent(run_command(cxx.cmd_array(), '-print-file-name=crtbegin.o', check: true).stdout().strip())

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
    f'-DMAINSPRING_GCC_FOLDER="@gcc_folder@"',
    f'-DMAINSPRING_CLANG_RESOURCES="@clang_resources@"',
  ],
  dependencies: [mainspring_internal_dep, libclang, json_library, dependency('CLI11', include_type: 'system')],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir') + ':' + libclang_folders,
)

if meson.can_run_host_binaries()
  meson.override_find_program('mainspring', mainspring_tool)
endif

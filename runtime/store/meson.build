sqlite3 = dependency('sqlite3', version: '>=3.35', required: get_option('sqlite'), include_type: 'system')
libpq = dependency('libpq', required: get_option('postgres'), include_type: 'system')

# A variable of a store that is not built is a dependency that is not found.
mainspring_sqlite_dep = dependency('', required: false)
mainspring_postgres_dep = dependency('', required: false)
if not sqlite3.found() and not libpq.found()
  subdir_done()
endif

# What the stores have in common. It is compiled once, and goes into each.
store_engine = static_library(
  'mainspring-store',
  'call_worker.cpp',
  'call_writer.cpp',
  'claim.cpp',
  'dispatcher.cpp',
  'engine.cpp',
  'schedule_cache.cpp',
  'job_worker.cpp',
  'job_row.cpp',
  'job_sweeper.cpp',
  'lease.cpp',
  'records.cpp',
  'session.cpp',
  'tables.cpp',
  dependencies: mainspring_internal_dep.partial_dependency(compile_args: true, includes: true),
)

if sqlite3.found()
  libmainspring_sqlite = library(
    'mainspring-sqlite',
    'sqlite.cpp',
    objects: store_engine.extract_all_objects(recursive: false),
    dependencies: [mainspring_internal_dep, sqlite3],
    version: meson.project_version(),
    install: true,
  )
  mainspring_sqlite_dep = declare_dependency(
    link_with: libmainspring_sqlite,
    dependencies: mainspring_dep,
  )
  meson.override_dependency('mainspring-sqlite', mainspring_sqlite_dep)
endif

if libpq.found()
  libmainspring_postgres = library(
    'mainspring-postgres',
    'postgres.cpp',
    'postgres_address.cpp',
    objects: store_engine.extract_all_objects(recursive: false),
    dependencies: [mainspring_internal_dep, boost, libpq],
    version: meson.project_version(),
    install: true,
  )
  mainspring_postgres_dep = declare_dependency(
    link_with: libmainspring_postgres,
    dependencies: mainspring_dep,
  )
  meson.override_dependency('mainspring-postgres', mainspring_postgres_dep)
endif

bench_libraries = [
  dependency('benchmark', required: false, disabler: true, include_type: 'system'),
  dependency('tbb', required: false, disabler: true, include_type: 'system'),
]
executable(
  'bench',
  'mainspring_bench.cpp',
  'peers_bench.cpp',
  tables.process('work.hpp'),
  dependencies: [mainspring_dep, boost, bench_libraries],
  build_by_default: false,
)

if mainspring_sqlite_dep.found() and mainspring_postgres_dep.found()
  executable(
    'cluster',
    'cluster_bench.cpp',
    dependencies: [mainspring_sqlite_dep, mainspring_postgres_dep],
    build_by_default: false,
  )
endif

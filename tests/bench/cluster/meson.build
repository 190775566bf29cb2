if mainspring_sqlite_dep.found() and mainspring_postgres_dep.found()
  executable(
    'bench_cluster',
    'fire.cpp',
    dependencies: [mainspring_sqlite_dep, mainspring_postgres_dep],
    build_by_default: false,
  )
endif

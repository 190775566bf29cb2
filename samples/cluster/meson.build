if mainspring_postgres_dep.found()
  cluster_node = executable(
    'cluster_node',
    'main.cpp',
    tables.process('billing.hpp'),
    dependencies: mainspring_postgres_dep,
  )
endif

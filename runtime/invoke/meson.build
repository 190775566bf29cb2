runtime_sources += files(
  'call.cpp',
  'chain.cpp',
  'coroutine_run.cpp',
  'endpoint.cpp',
  'event_bus.cpp',
  'execution.cpp',
  'retry.cpp',
  'watchdog.cpp',
)

runtime_sources += files(
  'adapter.cpp',
  'coroutine_run.cpp',
  'executor.cpp',
  'future.cpp',
  'work_tracker.cpp',
  'pool.cpp',
  'queue_executor.cpp',
  'route.cpp',
  'serial.cpp',
  'task_queue.cpp',
  'this_thread.cpp',
)

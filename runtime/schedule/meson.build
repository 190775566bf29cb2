runtime_sources += files(
  'delegation.cpp',
  'due_queue.cpp',
  'firing.cpp',
  'job.cpp',
  'job_table.cpp',
  'scheduler.cpp',
)

runtime_sources += files(
  'due_queue.cpp',
  'firing.cpp',
  'job.cpp',
  'job_table.cpp',
  'scheduler.cpp',
)

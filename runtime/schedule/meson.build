runtime_sources += files(
  'announcer.cpp',
  'asio_clock.cpp',
  'due_queue.cpp',
  'job.cpp',
  'job_table.cpp',
  'manual_clock.cpp',
  'scheduler_control.cpp',
  'scheduler_run.cpp',
  'scheduler_status.cpp',
  'scheduler_timer.cpp',
  'timetable.cpp',
  'wait.cpp',
)

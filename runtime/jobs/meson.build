runtime_sources += files(
  'job_machine.cpp',
  'job_view.cpp',
  'timetable.cpp',
)

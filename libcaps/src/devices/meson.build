devices_sources = files(
  'caller.cpp',
  'details.cpp',
  'gpu_reports.cpp',
  'inventory.cpp',
  'record.cpp',
  'schedulers.cpp',
  'selection.cpp',
  'sysfs.cpp',
  'topology.cpp',
  'view.cpp',
)

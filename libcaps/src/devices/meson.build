devices_sources = files(
  'gpu_reports.cpp',
  'inventory.cpp',
  'record.cpp',
  'sysfs.cpp',
  'topology.cpp',
  'view.cpp',
)

# What the host and its worker say to each other.
protocol_sources = files('job.cpp', 'question.cpp')

engine_sources = files(
  'content_scope.cpp',
  'daemon_client.cpp',
  'engine.cpp',
  'instruction_sets.cpp',
  'provider.cpp',
  'session.cpp',
  'snapshot.cpp',
  'snapshot_provider.cpp',
  'store/activity.cpp',
  'store/cache_file.cpp',
  'store/location.cpp',
  'store/sqlite.cpp',
  'store/store.cpp',
  'toolchain_provider.cpp',
  'toolchains.cpp',
  'workers/dispatch.cpp',
  'workers/launch.cpp',
  'workers/pool.cpp',
  'workers/stalled_input.cpp',
)

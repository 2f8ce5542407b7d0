project('hip-tile', meson_version: '>=0.60')

capsctl = find_program('capsctl')
hipcc = find_program('hipcc')

wanted = ['gfx900', 'gfx90a:xnack+', 'gfx942', 'gfx1030', 'gfx1100', 'gfx120X-all', 'gfx1310']
supported = [capsctl, 'targets', '--toolchain', hipcc, '--supported', wanted]
targets = run_command(supported, check: true).stdout().split()
offload_flags = run_command(supported, '--format', 'flags', check: true).stdout().split()

# It runs on each build, since a new toolchain may have an old mtime. Meson leaves the file alone
# while the text is the same.
header = custom_target(output: 'gpu_caps.h', capture: true, build_always_stale: true,
  command: [capsctl, 'export', '--toolchain', hipcc, '--format', 'header', targets])

custom_target(input: ['tile.hip', header], output: 'hip-tile', build_by_default: true,
  command: [hipcc, offload_flags, '-I@OUTDIR@', '@INPUT0@', '-o', '@OUTPUT@'])

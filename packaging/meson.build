libdir = prefix / get_option('libdir')
datadir = get_option('datadir')

import('pkgconfig').generate(name: 'libcaps',
  description: 'What an AMD GPU assembler accepts, and what the chip has',
  libraries: ['-L${libdir}', '-lcaps'])

cmake_facts = {'version': meson.project_version()}
foreach folder : ['includedir', 'bindir']
  cmake_facts += {folder: run_command(relative, prefix / get_option(folder), libdir, check: true).stdout()}
endforeach
foreach file : ['libcapsConfig.cmake', 'libcapsConfigVersion.cmake']
  configure_file(input: 'cmake' / file + '.in', output: file, configuration: cmake_facts,
    install_dir: get_option('libdir') / 'cmake/libcaps')
endforeach

install_data('cmake/libcapsAsk.cmake', 'cmake/libcapsFunctions.cmake', 'cmake/libcapsRecheck.cmake',
  install_dir: get_option('libdir') / 'cmake/libcaps')

install_subdir('../schemas', install_dir: datadir / 'libcaps')

unit_dir = get_option('systemd_unit_dir')
unit_facts = {
  'bindir': prefix / get_option('bindir'),
  'sysconfdir': config_folder,
  'sandbox': fs.read('systemd/sandbox.conf').strip(),
}
units = []

if 'capsctl' in get_option('programs')
  units += ['capsctl-fleet.service', 'capsctl-fleet.timer']
  install_data('completions/capsctl.bash', rename: 'capsctl',
    install_dir: datadir / 'bash-completion/completions')
  install_data('completions/_capsctl', install_dir: datadir / 'zsh/site-functions')
  if meson.can_run_host_binaries()
    custom_target(output: 'capsctl.1', input: 'man/capsctl.1.in', capture: true,
      command: [python, files('man/make_capsctl_page.py'), capsctl, '@INPUT@'],
      install: true, install_dir: get_option('mandir') / 'man1')
  endif
endif

if 'capsd' in get_option('programs')
  units += 'capsd.service'
  install_data('systemd/capsd.socket', install_dir: unit_dir)
  install_data('systemd/capsd.sysusers', rename: 'capsd.conf', install_dir: 'lib/sysusers.d')
  install_man('man/capsd.8')
endif

foreach unit : units
  configure_file(input: 'systemd' / unit + '.in', output: unit, configuration: unit_facts,
    install_dir: unit_dir)
endforeach

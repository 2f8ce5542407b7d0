# Copied into the build tree too, so that the package can be imported from there.
foreach file : ['__init__.py', '_compatible.py', '_errors.py', '_host.py', '_native.py',
  '_binaries.py', '_opened.py', '_toolchain.py', 'py.typed', 'results.py']
  fs.copyfile(file, install: true, install_dir: python_package_dir, install_tag: 'python-runtime')
endforeach

library_file = prefix / library_dir / (is_wheel ? 'libcaps.so' : 'libcaps.so.0')
configure_file(input: '_location.py.in', output: '_location.py',
  configuration: {
    'installed': run_command(relative, library_file, prefix / python_package_dir, check: true).stdout(),
  },
  install_dir: python_package_dir, install_tag: 'python-runtime')

# For kernel generators.
foreach file : ['_launch.py', '_patching.py', '_verdicts.py', 'rocisa.py', 'tensile.py']
  fs.copyfile(file, install: true, install_dir: python_package_dir, install_tag: 'python-runtime')
endforeach
custom_target(output: '_definitions.py', depfile: '_definitions.d',
  command: [python, '-B', generators_compiler, '@OUTPUT@', '@DEPFILE@'],
  install: true, install_dir: python_package_dir, install_tag: 'python-runtime')
subdir('_startup')

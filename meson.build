project('libcaps', 'c', 'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'c_std=c99', 'buildtype=release', 'optimization=2',
    'warning_level=2', 'b_pie=true'])

if host_machine.system() != 'linux'
  error('libcaps runs only on Linux')
endif

fs = import('fs')
cpp = meson.get_compiler('cpp')
python = import('python').find_installation(pure: true)
prefix = get_option('prefix')
# With the prefix /usr/local, an admin still looks in /etc.
config_folder = prefix == '/usr/local' ? '/etc' : prefix / get_option('sysconfdir')
is_wheel = get_option('wheel')
is_sanitized = get_option('b_sanitize') != 'none'

add_project_arguments('-Wno-missing-field-initializers', '-ffunction-sections', '-fdata-sections',
  '-fvisibility=hidden', '-fvisibility-inlines-hidden', language: 'cpp')
# Keeps C++ locales, which nothing here uses, out of the programs.
add_project_arguments('-DFMT_STATIC_THOUSANDS_SEPARATOR=\',\'', language: 'cpp')
# fmt 10's own format strings fail its check at compile time under newer clangs.
if cpp.get_id() == 'clang' and dependency('fmt').version().startswith('10.')
  add_project_arguments('-DFMT_CONSTEVAL=', language: 'cpp')
endif

# Loading libstdc++ takes longer than a cached answer does, and a host may have an older one.
lean_link_args = ['-Wl,--gc-sections']
if not is_sanitized
  lean_link_args += ['-static-libstdc++', '-static-libgcc']
endif

subdir('probes')
subdir('libcaps')
foreach program : get_option('programs')
  subdir(program)
endforeach
if not is_wheel and not meson.is_subproject()
  subdir('packaging')
endif
if get_option('tests') or get_option('fuzzers')
  subdir('tests')
endif

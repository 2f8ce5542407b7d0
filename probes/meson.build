catalogue_compiler = files('compile.py')

catalogue_files = files(
  'catalogue.py',
  'compile.py',
  'device-ids.json',
  'keys/arch-caps.json',
  'keys/asm-bugs.json',
  'keys/asm-caps-tensile.json',
  'keys/asm-caps.json',
  'keys/hardware.json',
  'keys/reg-caps.json',
  'keys/toolchain-caps.json',
  'known-errors.json',
  'matrix.json',
  'matrix.py',
  'processors.json',
  'spellings.json',
  'spellings.py',
)

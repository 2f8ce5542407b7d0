catalogue_compiler = files('compile.py')
generators_compiler = files('compile_generators.py')

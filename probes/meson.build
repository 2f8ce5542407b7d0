catalogue_compiler = files('compile.py')

foreach file : ['__init__.py', 'sitecustomize.py']
  fs.copyfile(file, install: true, install_dir: python_package_dir / '_startup',
    install_tag: 'python-runtime')
endforeach

test('layers', python, args: files('layers_test.py'), env: python_env)

test('docs', python, args: files('docs_test.py'))

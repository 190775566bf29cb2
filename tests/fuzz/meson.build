if cxx.get_id() != 'clang'
  error('-Dfuzz=true needs Clang, for libFuzzer: set CXX=clang++')
endif

sanitizers = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
fuzz_dep = declare_dependency(
  compile_args: sanitizers,
  link_args: sanitizers,
  include_directories: [public_includes, private_includes],
  dependencies: cctz,
)

# The parsers again, this time with coverage counters.
fuzzed_parsers = static_library(
  'fuzzed_parsers',
  time_sources,
  '../../runtime/base/suggest.cpp',
  '../../runtime/config/placeholders.cpp',
  '../../runtime/config/setting.cpp',
  dependencies: fuzz_dep,
)

# Run one as: build/tests/fuzz/NAME_fuzz -dict=tests/fuzz/NAME.dict -max_total_time=600
foreach name : ['cron', 'duration', 'placeholder']
  executable(name + '_fuzz', name + '_fuzz.cpp', link_with: fuzzed_parsers, dependencies: fuzz_dep)
endforeach

executable(
  'attribute_fuzz',
  'attribute_fuzz.cpp',
  '../../codegen/scan/attribute_parser.cpp',
  '../../codegen/scan/lexer.cpp',
  '../../codegen/scan/literal.cpp',
  '../../codegen/scan/outline.cpp',
  include_directories: '../../codegen',
  link_with: fuzzed_parsers,
  dependencies: fuzz_dep,
)

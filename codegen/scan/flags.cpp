#include "scan/flags.hpp"

#include <mainspring/error.hpp>
#include "model/files.hpp"
#include "model/model.hpp"

#include <array>
#include <cctype>
#include <format>

namespace mainspring::codegen {
namespace {

constexpr int deepest_response_file = 16;

enum class Operand { text, folder, file, unwanted };

struct ValuedFlag {
  std::string_view name;
  Operand operand;
};

// A name comes before any that it starts with.
constexpr auto valued_flags = std::to_array<ValuedFlag>({
    {"-I", Operand::folder},
    {"-isystem", Operand::folder},
    {"-iquote", Operand::folder},
    {"-idirafter", Operand::folder},
    {"-isysroot", Operand::folder},
    {"--sysroot", Operand::folder},
    {"-resource-dir", Operand::folder},
    {"-include-pch", Operand::unwanted},
    {"-include", Operand::file},
    {"-imacros", Operand::file},
    {"-D", Operand::text},
    {"-U", Operand::text},
    {"-target", Operand::text},
    {"-Xlinker", Operand::unwanted},
    {"-Xassembler", Operand::unwanted},
});

constexpr auto kept_prefixes = std::to_array<std::string_view>(
    {"-std=", "-stdlib=", "--target=", "--gcc-toolchain=", "--gcc-install-dir=", "-nostdinc"});
constexpr auto kept_flags = std::to_array<std::string_view>(
    {"-m32", "-m64", "-mx32", "-pthread", "-fchar8_t", "-fno-char8_t", "-fsigned-char",
     "-funsigned-char", "-fms-extensions"});

// These choose another standard library than that of the compiler which built the tool.
constexpr auto library_choices = std::to_array<std::string_view>(
    {"-target", "--target=", "--gcc-", "--sysroot", "-isysroot", "-stdlib=", "-nostdinc"});

}  // namespace

std::vector<std::string> split_command(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = '\0';
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == '\0' && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && quote != '\'' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote == '\0' && (c == '"' || c == '\'')) {
      quote = c;
    } else if (c == quote) {
      quote = '\0';
    } else {
      words.back() += c;
    }
  }
  return words;
}

void Flags::expand(std::span<const std::string> arguments, const std::string& folder, int depth,
                   std::vector<std::string>& words) {
  for (const std::string& argument : arguments) {
    if (argument.starts_with('@')) {
      const std::string path = join_path(folder, argument.substr(1));
      if (depth == deepest_response_file) {
        throw Error(std::format("response files nest over {} deep at '{}'", depth, path));
      }
      files_read_.push_back(path);
      expand(split_command(without_byte_order_mark(read_file(path))), folder, depth + 1, words);
    } else if (argument.starts_with("-Wp,")) {
      for (auto rest = std::string_view(argument).substr(4); !rest.empty();)
        words.emplace_back(detail::take_until(rest, ','));
    } else if (argument != "-Xclang" && argument != "-Xpreprocessor") {
      words.push_back(argument);
    }
  }
}

void Flags::add(std::span<const std::string> arguments, const std::string& folder) {
  std::vector<std::string> words;
  expand(arguments, folder, 0, words);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto starts = [&](std::string_view name) { return word.starts_with(name); };
    if (contains(kept_flags, word) || std::ranges::any_of(kept_prefixes, starts)) {
      kept_.emplace_back(word, "");
      continue;
    }
    const auto* flag = std::ranges::find_if(valued_flags, starts, &ValuedFlag::name);
    if (flag == valued_flags.end()) continue;

    std::string value = word.substr(flag->name.size());
    if (value.starts_with('=') && (flag->name == "--sysroot" || flag->name == "-resource-dir")) {
      value.erase(0, 1);
    }
    if (word == flag->name) {
      if (++i == words.size()) throw Error(std::format("the compiler flag {} needs a value", word));
      value = words[i];
    }
    if (flag->operand == Operand::unwanted || value.empty()) continue;
    const std::string path = join_path(folder, value);
    const bool is_path =
        flag->operand == Operand::folder || (flag->operand == Operand::file && file_status(path));
    kept_.emplace_back(flag->name, is_path ? path : value);
  }
}

std::vector<std::string> Flags::for_clang() const {
  std::vector<std::string> words{"-std=gnu++20"};
  // libclang looks for these beside the program that loaded it, which may be anywhere.
  if (file_status(MAINSPRING_CLANG_RESOURCES "/include/stddef.h")) {
    words.insert(words.end(), {"-resource-dir", MAINSPRING_CLANG_RESOURCES});
  }
  const auto chooses_library = [](const auto& flag) {
    return std::ranges::any_of(library_choices,
                               [&](auto start) { return flag.first.starts_with(start); });
  };
  if (std::ranges::none_of(kept_, chooses_library) &&
      file_status(MAINSPRING_GCC_FOLDER "/crtbegin.o"))
    words.emplace_back("--gcc-install-dir=" MAINSPRING_GCC_FOLDER);
  for (const auto& [name, value] : kept_) {
    if (name == "-include") {
      // Past the driver, which would swap the header for another compiler's precompiled form.
      words.insert(words.end(), {"-Xclang", name, "-Xclang", value});
      continue;
    }
    words.push_back(name);
    if (!value.empty()) words.push_back(value);
  }
  return words;
}

std::vector<std::string> Flags::values_of(std::string_view flag) const {
  std::vector<std::string> values;
  for (const auto& [name, value] : kept_) {
    if (name == flag) values.push_back(value);
  }
  return values;
}

}  // namespace mainspring::codegen

#pragma once

#include "model/model.hpp"
#include "scan/clang.hpp"

#include <map>
#include <string>
#include <unordered_map>

namespace mainspring::codegen {

/// C++ that names `type` from any scope: "::std::vector<::shop::Item>".
std::string spelling_of(CXType type);

class TypeReader {
 public:
  Type read(CXType type, int depth = 0);

  /// Adds the shape of every struct and enumeration that can be reached from `type`.
  void read_shapes(CXType type, std::map<std::string, Shape>& shapes);

  /// Errs towards false. A container of move-only things claims that it can be copied.
  bool can_copy(CXType type);

 private:
  struct Traits {
    bool is_polymorphic = false;
    bool is_final = false;
    bool is_move_only = false;
    bool is_coroutine = false;
  };

  void read_record(CXType canonical, Type& type, int depth);
  Traits traits_of(CXCursor body);

  std::unordered_map<std::string, Traits> traits_;
  std::unordered_map<std::string, bool> copyable_;
};

}  // namespace mainspring::codegen

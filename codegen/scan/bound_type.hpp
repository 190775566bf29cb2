#pragma once

#include "scan/clang.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace mainspring::codegen {

struct BoundType;

/// What a template's parameters stand for. Null in the template itself, where they are open.
using Bindings = std::shared_ptr<const std::vector<BoundType>>;

/// A type as a template writes it, in one instance of that template. libclang shows nothing inside
/// an instance, so the scan puts the arguments in itself.
struct BoundType {
  CXType type;
  Bindings bindings;

  /// Which parameter of the outermost template it is.
  [[nodiscard]] std::optional<std::size_t> parameter() const;
  /// What it stands for if it is a parameter, or else itself.
  [[nodiscard]] BoundType resolved() const;
  /// It once for each element of the parameter pack in it, or just once if that pack is open.
  [[nodiscard]] std::vector<BoundType> expanded() const;
  /// Its own template arguments. One that is not a type is invalid.
  [[nodiscard]] Bindings arguments() const;
  /// Text that is the same however the type is reached. It has a `?` if it cannot be told.
  [[nodiscard]] std::string identity(int depth = 0) const;
  /// C++ that names it from any scope, or nothing if that cannot be told.
  [[nodiscard]] std::string spelling(int depth = 0) const;
};

}  // namespace mainspring::codegen

#include "check/rules.hpp"

#include <format>
#include <set>

namespace mainspring::codegen {
namespace {

using Kind = Type::Kind;

// Types that refer to memory of another's.
constexpr auto views = std::to_array<std::string_view>({"std::basic_string_view",
                                                        "std::span",
                                                        "std::mdspan",
                                                        "std::initializer_list",
                                                        "std::ranges::subrange",
                                                        "std::ranges::ref_view",
                                                        "std::_List_iterator",
                                                        "std::_List_const_iterator",
                                                        "std::_Rb_tree_iterator",
                                                        "std::_Rb_tree_const_iterator",
                                                        "std::__detail::_Node_iterator",
                                                        "std::__detail::_Node_const_iterator",
                                                        "__gnu_cxx::__normal_iterator",
                                                        "absl::string_view",
                                                        "absl::Span",
                                                        "gsl::span",
                                                        "fmt::basic_string_view",
                                                        "boost::basic_string_view",
                                                        "boost::core::basic_string_view",
                                                        "boost::span",
                                                        "boost::asio::const_buffer",
                                                        "boost::asio::mutable_buffer"});

bool is_data_pointer(const Type& type) {
  return type.kind == Kind::pointer && type.parts.front().kind != Kind::function;
}

const Type* find_borrowed(const Type& type);

const Type* find_borrowed_inside(const Type& type) {
  if (type.name == "std::reference_wrapper") return nullptr;
  for (const Type& part : type.parts) {
    if (const Type* borrowed = find_borrowed(part)) return borrowed;
  }
  return nullptr;
}

// The view, pointer or reference that `type` is or holds.
const Type* find_borrowed(const Type& type) {
  if (is_data_pointer(type) || type.is_reference() || contains(views, type.name)) return &type;
  return find_borrowed_inside(type);
}

std::string without_const(const Type& type) {
  return type.written.starts_with("const ") ? type.written.substr(6) : type.written;
}

// What a user would write to own the same data.
std::string owning_form(const Type& borrowed) {
  const Type& type = borrowed.unreferenced();
  const bool is_c_string = is_data_pointer(type) && type.parts[0].kind == Kind::character;
  if (is_c_string || type.name.ends_with("string_view")) return "std::string";
  if (is_data_pointer(type)) return std::format("std::shared_ptr<{}>", type.parts[0].written);
  if (type.kind == Kind::array || type.name.ends_with("span") ||
      type.name == "std::initializer_list") {
    return std::format("std::vector<{}>", without_const(type.parts.at(0)));
  }
  if (type.can_slice) return std::format("std::shared_ptr<{}>", type.written);
  return contains(views, type.name) ? "std::vector<...>" : without_const(type);
}

bool holds_move_only(const Type& type) {
  const bool is_container = type.name.starts_with("std::") && !type.name.ends_with("_ptr") &&
                            type.name != "std::reference_wrapper" && !type.name.ends_with("future");
  return type.is_move_only ||
         (is_container && std::any_of(type.parts.begin(), type.parts.end(), holds_move_only));
}

struct Fault {
  std::string problem;
  /// The type to use in its place, or nothing if no one type will do.
  std::string replacement{};
  std::string advice{};
};

std::optional<Fault> fault_of(const Type& parameter) {
  const Type& type = parameter.unreferenced();
  const auto lend = [](const Type& lent) {
    return std::format("to lend an object that outlives the call, take std::reference_wrapper<{}>",
                       lent.written);
  };
  if (type.kind == Kind::dependent && type.name.empty()) return std::nullopt;
  if (parameter.kind == Kind::lvalue_reference && !type.is_const) {
    return Fault{"is a mutable reference, which may dangle by the time the call runs",
                 owning_form(type), lend(type)};
  }
  if (type.kind == Kind::array) return Fault{"is an array, which is not copied", owning_form(type)};
  if (is_data_pointer(type)) {
    const Type& pointee = type.parts[0];
    if (pointee.kind == Kind::character && pointee.is_const) return std::nullopt;
    return Fault{"is a raw pointer, which may dangle by the time the call runs", owning_form(type),
                 lend(pointee)};
  }
  if (type.is_incomplete) {
    return Fault{"has an incomplete type, which the call cannot copy", "",
                 std::format("include the definition of '{}'", without_const(type))};
  }
  if (parameter.is_reference() && type.can_slice) {
    return Fault{"refers to a polymorphic class, and the call's copy of it would be sliced",
                 owning_form(type), lend(type)};
  }
  const bool is_copied_span = type.name == "std::span" && type.parts.at(0).is_const;
  if (contains(views, type.name) && type.name != "std::basic_string_view" && !is_copied_span) {
    return Fault{
        "is a view, which may dangle by the time the call runs", owning_form(type),
        "std::string_view, const char* and std::span<const T> are the views that are copied"};
  }
  if (const Type* inner = find_borrowed_inside(type)) {
    return Fault{
        std::format("holds '{}', which may dangle by the time the call runs", inner->written), "",
        std::format("hold {} in its place, or lend with std::reference_wrapper",
                    owning_form(*inner))};
  }
  if (is_copied_span && holds_move_only(type.parts[0])) {
    return Fault{"views what cannot be copied", owning_form(type)};
  }
  if (parameter.is_reference() && type.is_const && holds_move_only(type)) {
    return Fault{"is a const reference to what cannot be copied", without_const(type), lend(type)};
  }
  return std::nullopt;
}

std::optional<Fault> fault_in_retry(const Parameter& parameter) {
  const Type& type = parameter.type.unreferenced();
  const bool is_moved = parameter.type.kind == Kind::rvalue_reference
                            ? type.kind == Kind::record
                            : type.kind == Kind::record && !parameter.can_be_copied;
  if (!is_moved) return std::nullopt;
  return Fault{"would be moved into the first attempt, and leave nothing for a retry", "",
               "take a value that can be copied, a const reference or a std::shared_ptr"};
}

bool is_future(const Type& type) {
  return type.name == "mainspring::Future" || type.is_awaitable();
}

class AsyncCheck {
 public:
  AsyncCheck(const TableMethod& method, Diagnostics& diagnostics)
      : method_(method),
        cause_(*method.overridden_for()),
        fixed_(*method.declared),
        diagnostics_(diagnostics) {}

  // Every fault is found first, so that each error shows a declaration with all of them mended.
  void run() {
    check_overridable();
    if (is_async()) {
      check_result();
      for (std::size_t i = 0; i < fixed_.parameters.size(); ++i) check_parameter(i);
    }
    const Annotation& async = cause_;
    const bool is_own = std::any_of(method_->annotations.begin(), method_->annotations.end(),
                                    [&](const Annotation& a) { return a.place == async.place; });
    const bool is_written = is_own && async.place.text().contains(async.name);
    const bool overrides = !fixed_.overrides.empty();
    const std::string declaration = std::format(
        "{}{}{}{}{};",
        is_own ? std::format("[[{}]] ", is_written ? async.place.text() : async.name) : "",
        overrides ? "" : "virtual ", declaration_of(fixed_), overrides ? " override" : "",
        fixed_.is_pure ? " = 0" : "");
    for (Diagnostic* error : fixable_) error->fix("declare it as", declaration);
    if (!is_own && first_ != nullptr)
      first_->note(async.place, is_async() ? "it is asynchronous because of this"
                                           : "it is wrapped because of this");
  }

 private:
  [[nodiscard]] bool is_async() const { return !cause_.wraps; }

  Diagnostic& report(const Place& place, const std::string& message, bool is_fixable) {
    Diagnostic& error = diagnostics_.error(place, message);
    if (is_fixable) fixable_.push_back(&error);
    if (first_ == nullptr) first_ = &error;
    return error;
  }

  Diagnostic& report(std::string_view problem, bool is_fixable = true) {
    return report(method_->place,
                  std::format("[[{}]] method '{}' {}", cause_.name, method_.title(), problem),
                  is_fixable);
  }

  void check_overridable() {
    const std::string_view how = is_async()
                                     ? "Mainspring makes a method asynchronous by overriding it"
                                     : "Mainspring wraps a method by overriding it";
    if (method_->is_static) {
      report("is static")
          .note(is_async()
                    ? std::format(
                          "{}; to run a static function in the background, pass it to app.submit",
                          how)
                    : std::string(how));
    } else if (!method_.is_virtual) {
      report("is not virtual")
          .note(
              std::format("{}; without 'virtual', each call would {}", how,
                          is_async() ? "run on the caller's thread" : "pass its interceptors by"));
    }
    if (method_->is_final) report("is final").note(std::string(how));
    if (method_.access == Access::private_) {
      report(method_->access == Access::private_ ? "is private" : "is in a private base", false)
          .note(std::format("{}, and the override must call it: make it protected or public", how));
    }
    if (method_->is_noexcept) {
      report("is noexcept")
          .note(is_async() ? "queueing a call can throw, as when its executor rejects it"
                           : "an interceptor can throw");
    }
  }

  void check_result() {
    const Type& result = method_->result;
    if (result.kind == Kind::nothing) return;
    if (!is_future(result)) {
      const bool wraps =
          (result.is_coroutine || result.name == "std::future") && !result.parts.empty();
      fixed_.result.written =
          std::format("mainspring::Future<{}>", owning_form(wraps ? result.parts[0] : result));
      report(std::format("returns '{}'", result.written))
          .note(
              "the caller goes on before the method has run, so it returns void, or a Future "
              "from <mainspring/future.hpp>; its body can still return the plain value");
    } else if (const Type* borrowed = find_borrowed_inside(result)) {
      const bool is_direct = borrowed == result.parts.data();
      if (is_direct) {
        fixed_.result.written = std::format("{}<{}>", result.name, owning_form(*borrowed));
      }
      report(std::format("has '{}' in its result, which may dangle by the time it is read",
                         borrowed->written),
             is_direct)
          .note(std::format("return what owns its data, such as {}", owning_form(*borrowed)));
    }
  }

  void check_parameter(std::size_t index) {
    Parameter& parameter = fixed_.parameters[index];
    auto fault = fault_of(parameter.type);
    if (!fault && cause_.find("retries") != nullptr) fault = fault_in_retry(parameter);
    if (!fault) return;
    const std::string name =
        parameter.name.empty() ? std::to_string(index + 1) : "'" + parameter.name + "'";
    Diagnostic& error = report(parameter.place,
                               std::format("parameter {} of [[async]] method '{}' {}", name,
                                           method_.title(), fault->problem),
                               !fault->replacement.empty());
    if (!fault->advice.empty()) error.note(fault->advice);
    if (fault->replacement.empty()) return;
    parameter.type.written = fault->replacement;
    parameter.place = {};
  }

  const TableMethod& method_;
  const Annotation& cause_;
  Method fixed_;
  Diagnostics& diagnostics_;
  std::vector<Diagnostic*> fixable_;
  Diagnostic* first_ = nullptr;
};

// The generated subclass is the most derived class, so it is the one that builds virtual bases.
void check_virtual_bases(const Table& table, const Annotation& cause, Diagnostics& diagnostics) {
  for (const Base& base : table.bases) {
    const Class& type = *base.type;
    const auto takes_arguments = [](const Constructor& c) { return !c.parameters.empty(); };
    if (!base.is_virtual ||
        (!type.inherits_constructors &&
         std::none_of(type.constructors.begin(), type.constructors.end(), takes_arguments))) {
      continue;
    }
    diagnostics
        .error(table.type->place,
               std::format("'{}' has [[{}]] methods and the virtual base '{}', whose "
                           "constructor takes arguments",
                           table.type->name, cause.name, type.name))
        .note(base.place,
              "the subclass that overrides them would build this base without them; "
              "inherit it without 'virtual', or leave it only a default constructor");
  }
}

// The subclass's override must know which one body it stands for.
void check_bodies(const Table& table, Diagnostics& diagnostics) {
  std::set<std::pair<std::string_view, std::vector<std::string>>> reported;
  for (const TableMethod& method : table.methods) {
    if (method.overridden_for() == nullptr || (method.rival == nullptr && !method->is_pure))
      continue;
    if (!reported.emplace(method->name, method->signature).second) continue;
    const std::string problem =
        method.rival != nullptr
            ? std::format("and another like it from '{}'; one override would replace both",
                          method.rival->name)
            : "through a template in which the scan cannot find its override";
    diagnostics
        .error(table.type->place,
               std::format("'{}' inherits the [[{}]] method '{}' {}", table.type->name,
                           method.overridden_for()->name, method.title(), problem))
        .fix(std::format("override it in '{}', and call the one that you mean", table.type->name),
             declaration_of(*method.declared) + " override;");
  }
}

}  // namespace

std::string declaration_of(const Method& method) {
  const std::string parameters = join_with(method.parameters, ", ", [](const Parameter& parameter) {
    // The user's own text has the default argument, unless it comes from a macro.
    const std::string_view text = parameter.place.text();
    if (parameter.has_default && text.contains('=')) return std::string(text);
    return parameter.type.written + (parameter.name.empty() ? "" : " ") + parameter.name;
  });
  return std::format("{} {}({}){}", method.result.written, method.name, parameters,
                     method.qualifiers());
}

void check_async(const Table& table, Diagnostics& diagnostics) {
  const TableMethod* first = nullptr;
  for (const TableMethod& method : table.methods) {
    if (method.overridden_for() == nullptr || !method->obstacle.empty()) continue;
    if (first == nullptr) first = &method;
    AsyncCheck(method, diagnostics).run();
  }
  if (first != nullptr && table.type->is_final) {
    diagnostics
        .error(table.type->place,
               std::format("'{}' is final, but has the [[{}]] method '{}'", table.type->name,
                           first->overridden_for()->name, (*first)->name))
        .note("Mainspring overrides such methods in a subclass, which is itself final")
        .fix("remove 'final'", std::format("class {} ...", table.type->short_name));
  }
  const Annotation* on_class = find(table.type->annotations, "async");
  if (on_class != nullptr && !table.has_async() && !table.bases.empty()) {
    diagnostics
        .warning(on_class->place,
                 std::format("[[async]] makes no method of '{}' asynchronous", table.type->name))
        .note("it covers the public methods that the class declares; override those of its bases");
  }
  if (!table.has_subclass() || first == nullptr) return;
  check_virtual_bases(table, *first->overridden_for(), diagnostics);
  check_bodies(table, diagnostics);
}

}  // namespace mainspring::codegen

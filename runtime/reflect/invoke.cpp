#include <mainspring/invoke.hpp>

#include <mainspring/detail/generated.hpp>
#include "base/suggest.hpp"
#include "base/text.hpp"

#include <format>

namespace mainspring::reflect::detail {
namespace {

using mainspring::detail::did_you_mean, mainspring::detail::join_with;
using Reference = Type::Reference;

enum class Fit { none, as_text, exact };

Fit fit_of(const Offer& offer, const Type& parameter) {
  const bool is_lent = parameter.reference() == Reference::lvalue;
  const bool may_change = is_lent && !parameter.is_const();
  if (!parameter.is(offer.type)) {
    const bool takes_text = parameter.is<std::string>() || parameter.is<std::string_view>();
    return offer.is_text && takes_text && !may_change ? Fit::as_text : Fit::none;
  }
  if (may_change) {
    const bool is_variable = offer.type.reference() == Reference::lvalue && !offer.type.is_const();
    return is_variable ? Fit::exact : Fit::none;
  }
  return is_lent || offer.is_copyable ? Fit::exact : Fit::none;
}

bool returns(const Method& method, const Type& wanted) {
  return wanted.is<void>() ||
         (method.result.is(wanted) && method.result.reference() == wanted.reference() &&
          (wanted.reference() == Reference::none || wanted.is_const() ||
           !method.result.is_const()));
}

Fit fit_of(const Method& method, std::span<const Offer> offers) {
  if (method.parameters.size() != offers.size()) return Fit::none;
  Fit worst = Fit::exact;
  for (std::size_t i = 0; i < offers.size(); ++i) {
    worst = std::min(worst, fit_of(offers[i], method.parameters[i].type));
  }
  return worst;
}

std::string declaration_of(const Method& method) {
  const auto type = [](const Parameter& parameter) { return parameter.type.name(); };
  return std::format("{} {}({}){}", method.result.name(), method.name,
                     join_with(method.parameters, ", ", type), method.is_const ? " const" : "");
}

[[noreturn]] void throw_no_match(std::string_view owner, std::span<const Method> methods,
                                 std::string_view name) {
  auto named = methods | std::views::filter([&](const Method& one) { return one.name == name; });
  if (named.empty()) {
    const std::vector names(std::from_range, methods | std::views::transform(&Method::name));
    throw Error(
        std::format("the table of {} has no method '{}'{}", owner, name, did_you_mean(name, names)),
        ErrorCode::not_found);
  }
  throw Error(std::format(
      "the object, the arguments or the result type do not fit {}{}{}, which is declared as {}",
      owner, owner.empty() ? "" : "::", name, join_with(named, "; ", declaration_of)));
}

}  // namespace

const Method& choose(std::string_view owner, std::span<const Method> methods, std::string_view name,
                     std::span<const Offer> offers, const Type& result, bool on_const) {
  const Method* best = nullptr;
  std::pair best_rank(Fit::none, true);
  for (const Method& method : methods) {
    if (method.name != name || !returns(method, result)) continue;
    if (on_const && !method.is_const && !method.is_static) continue;
    const std::pair rank(fit_of(method, offers), method.is_const == on_const);
    if (rank > best_rank) std::tie(best, best_rank) = std::pair(&method, rank);
  }
  if (best == nullptr) throw_no_match(owner, methods, name);
  return *best;
}

void throw_uncallable(const char* reason) {
  throw Error(std::string("this method cannot be called through its table: ") + reason);
}

}  // namespace mainspring::reflect::detail

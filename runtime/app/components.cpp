#include "app/core.hpp"

#include <boost/core/demangle.hpp>

#include <algorithm>
#include <format>
#include <ranges>

namespace mainspring {
namespace detail {
namespace {

std::string name_of(const Wanted& wanted) { return boost::core::demangle(wanted.type->name()); }

void* built_in(App& app, const Wanted& wanted) {
  if (*wanted.type == typeid(App)) return &app;
  return *wanted.type == typeid(Clock) ? &app.clock() : nullptr;
}

struct Candidate {
  std::string name;
  bool is_exact;
  void* address = nullptr;
  std::optional<std::size_t> recipe{};
};

// An object of the very class comes before those that derive from it.
std::vector<Candidate> candidates_among(const Objects& objects, const Wanted& wanted) {
  std::vector<Candidate> found;
  for (const bool exact : {true, false}) {
    for (const auto& object : objects) {
      const AnyObject& erased = object->erased();
      void* address = !exact                         ? wanted.convert(erased)
                      : *erased.type == *wanted.type ? object->address()
                                                     : nullptr;
      if (address) found.push_back({object->qualify(object->type().name), exact, address});
    }
    if (!found.empty()) break;
  }
  return found;
}

std::string describe_lack(const std::vector<Candidate>& candidates) {
  if (candidates.empty()) return "no such object has been added";
  const auto names = std::views::transform(candidates, &Candidate::name);
  return std::format("several would do: {}", join_with(names, ", "));
}

/// Orders components so that each comes after what it needs.
class Wiring {
 public:
  Wiring(App& app, const std::vector<Recipe>& recipes)
      : app_(app), objects_(AppCore::of(app).objects()), recipes_(recipes) {
    // A class can be in several groups.
    for (std::size_t i = 0; i < recipes.size(); ++i) {
      const auto same_class = [&](const Recipe& other) { return other.table == recipes[i].table; };
      repeated_.push_back(&*std::ranges::find_if(recipes, same_class) != &recipes[i]);
    }
    for (std::size_t i = 0; i < recipes.size(); ++i) {
      if (!repeated_[i]) visit(i);
    }
  }

  [[nodiscard]] const std::vector<std::size_t>& order() const noexcept { return order_; }

 private:
  void visit(std::size_t index) {
    if (std::ranges::contains(order_, index)) return;
    const std::string_view name = recipes_[index].table->name;
    if (std::ranges::contains(chain_, name)) {
      throw Error(
          std::format("components need each other: {} -> {}", join_with(chain_, " -> "), name));
    }
    chain_.push_back(name);
    for (const Recipe::Need& need : recipes_[index].needs) {
      if (built_in(app_, need.wanted)) continue;
      const std::vector<Candidate> found = candidates_for(need, index);
      if (found.size() != 1) {
        throw Error(std::format("cannot build {} -> {}: {}", join_with(chain_, " -> "),
                                name_of(need.wanted), describe_lack(found)),
                    ErrorCode::not_found);
      }
      if (found.front().recipe) visit(*found.front().recipe);
    }
    chain_.pop_back();
    order_.push_back(index);
  }

  // A component that wraps an interface which it also implements is no candidate for itself.
  [[nodiscard]] std::vector<Candidate> candidates_for(const Recipe::Need& need,
                                                      std::size_t asker) const {
    std::vector<Candidate> found = candidates_among(objects_, need.wanted);
    for (std::size_t i = 0; i < recipes_.size(); ++i) {
      if (!need.met_by[i] || repeated_[i] || i == asker) continue;
      const bool is_exact = *recipes_[i].type == *need.wanted.type;
      found.push_back({std::string(recipes_[i].table->name), is_exact, nullptr, i});
    }
    if (std::ranges::any_of(found, &Candidate::is_exact)) {
      std::erase_if(found, [](const Candidate& candidate) { return !candidate.is_exact; });
    }
    return found;
  }

  App& app_;
  const Objects objects_;
  const std::vector<Recipe>& recipes_;
  std::vector<bool> repeated_;
  std::vector<std::string_view> chain_;
  std::vector<std::size_t> order_;
};

}  // namespace
}  // namespace detail

void* App::find(const detail::Wanted& wanted) {
  if (void* address = detail::built_in(*this, wanted)) return address;
  const auto found = detail::candidates_among(core().objects(), wanted);
  if (found.size() == 1) return found.front().address;
  throw Error("cannot get " + detail::name_of(wanted) + ": " + detail::describe_lack(found),
              ErrorCode::not_found);
}

void App::add_in_order(const std::vector<detail::Recipe>& recipes) {
  const detail::Wiring wiring(*this, recipes);
  std::vector<const void*> added;
  try {
    for (const std::size_t index : wiring.order()) added.push_back(recipes[index].add(*this));
  } catch (...) {
    for (; !added.empty(); added.pop_back()) remove_object(added.back());
    throw;
  }
}

}  // namespace mainspring

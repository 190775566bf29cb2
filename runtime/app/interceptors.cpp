#include "app/interceptors.hpp"

#include "app/built_in_processors.hpp"

#include <format>

namespace mainspring::detail {
namespace {

bool lists(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::contains(names, name);
}

}  // namespace

void Around::check(const reflect::Class& type) const {
  if (attribute.empty() || lists(type.wrappers, attribute)) return;
  const std::string_view scope = std::string_view(attribute).substr(0, attribute.find(':') + 1);
  const bool is_concerned =
      lists(type.unread, attribute) || type.annotation(attribute) ||
      std::ranges::any_of(type.methods,
                          [&](const auto& method) { return method.annotation(attribute); }) ||
      std::ranges::any_of(type.wrappers,
                          [&](std::string_view told) { return told.starts_with(scope); });
  if (!is_concerned) return;
  throw Error(std::format("there is an interceptor for [[{0}]], but the tool was not given "
                          "--around {0} when it read {1}{2}",
                          attribute, type.name, did_you_mean(attribute, type.wrappers)),
              ErrorCode::not_found);
}

void Around::link(Chain& chain) const {
  if (attribute.empty()) return void(chain.links.append({interceptor, nullptr, true}));
  if (!chain.method) return;
  for (const reflect::Annotation& annotation : chain.method->annotations) {
    if (annotation.name == attribute) chain.links.append({interceptor, &annotation});
  }
}

void check_wrappers(const reflect::Class& type, const std::vector<Around>& all) {
  for (const Around& around : all) around.check(type);
  for (const reflect::Method& method : type.methods) {
    for (const reflect::Annotation& annotation : method.annotations) {
      if (!lists(type.wrappers, annotation.name) ||
          std::ranges::contains(all, annotation.name, &Around::attribute))
        continue;
      fail_at(place_of(annotation),
              std::format("{0}::{1} is [[{2}]], which has no interceptor; call app.around(\"{2}\", "
                          "...) before adding the object",
                          type.name, method.name, annotation.name),
              ErrorCode::not_found);
    }
  }
}

}  // namespace mainspring::detail

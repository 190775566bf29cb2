#include "scan/overlay.hpp"

#include <algorithm>
#include <charconv>
#include <format>

namespace mainspring::codegen {
namespace {

constexpr std::string_view label_prefix = "mainspring#";

}  // namespace

void RespeltFile::edit(std::size_t offset, std::size_t length, std::string text) {
  const auto later = std::ranges::upper_bound(edits_, offset, {}, &Edit::offset);
  edits_.insert(later, {offset, length, std::move(text)});
}

const std::string& RespeltFile::render() {
  const std::string_view text = source_->text();
  rendered_.clear();
  shifts_.clear();
  std::size_t copied = 0;
  for (const Edit& edit : edits_) {
    if (edit.offset < copied) continue;  // The attributes of one list each erase its prefix.
    rendered_ += text.substr(copied, edit.offset - copied);
    copied = edit.offset + edit.length;
    shifts_.push_back({rendered_.size(), rendered_.size() + edit.text.size(), edit.offset, copied});
    rendered_ += edit.text;
  }
  return rendered_ += text.substr(copied);
}

std::size_t RespeltFile::original(std::size_t offset) const {
  const auto next = std::ranges::upper_bound(shifts_, offset, {}, &Shift::rendered_begin);
  if (next == shifts_.begin()) return offset;
  const Shift& shift = *std::prev(next);
  return offset < shift.rendered_end ? shift.original_begin
                                     : shift.original_end + (offset - shift.rendered_end);
}

// Libraries name attributes through macros of their own, which are no concern of ours.
bool Overlay::wants(const Site& site, bool is_system) const {
  const AttributeKind kind = classify(site.name, user_namespaces_);
  return kind != AttributeKind::foreign &&
         (kind != AttributeKind::unknown || (!is_system && !site.is_malformed));
}

bool Overlay::has_attributes(std::string_view system_header) const {
  const auto is_wanted = [&](const Site& site) { return wants(site, true); };
  return may_have_attributes(system_header) &&
         std::ranges::any_of(outline_of(system_header).sites, is_wanted);
}

bool Overlay::add(const Source& source, bool is_system) {
  if (!seen_.insert(&source).second || !may_have_attributes(source.text())) return false;
  const auto outline = std::make_shared<const Outline>(outline_of(source.text()));
  const std::size_t before = marks_.size();
  for (const Site& site : outline->sites) {
    if (!wants(site, is_system)) continue;
    RespeltFile& file = open(source);
    marks_.push_back({&source, outline, &site, classify(site.name, user_namespaces_)});
    if (site.is_malformed) continue;
    for (const Token& token : site.prefix) file.edit(token.offset, token.text.size(), "");
    const std::string scope = site.prefix.empty() ? "" : std::string(site.prefix[1].text) + "::";
    file.edit(site.begin, 0,
              std::format("clang::annotate(\"{}{} {}\" MAINSPRING_TEXT_(", label_prefix,
                          marks_.size() - 1, scope));
    file.edit(site.end, 0, "))");
  }
  return marks_.size() > before;
}

RespeltFile& Overlay::open(const Source& source) {
  return files_.try_emplace(&source, source).first->second;
}

const RespeltFile* Overlay::find(const Source* source) const {
  const auto found = files_.find(source);
  return found == files_.end() ? nullptr : &found->second;
}

const Overlay::Mark* Overlay::mark_at(const Place& place) const {
  const auto next = std::ranges::find_if(marks_, [&](const Mark& mark) {
    return mark.source == place.source && mark.site->end >= place.offset;
  });
  if (next == marks_.end()) return nullptr;
  // Clang puts some complaints on the brackets that open the list.
  const std::size_t from = std::min(place.offset, next->site->begin);
  const std::string_view gap = place.source->text().substr(from, next->site->begin - from);
  return gap.find_first_not_of("[ \t\r\n") == std::string_view::npos ? &*next : nullptr;
}

std::optional<Overlay::Label> Overlay::read_label(std::string_view annotation) const {
  if (!annotation.starts_with(label_prefix)) return std::nullopt;
  const char* end = annotation.data() + annotation.size();
  std::size_t mark = 0;
  const auto [rest, error] = std::from_chars(annotation.data() + label_prefix.size(), end, mark);
  if (error != std::errc() || mark >= marks_.size()) return std::nullopt;
  return Label{mark, {rest, end}};
}

}  // namespace mainspring::codegen

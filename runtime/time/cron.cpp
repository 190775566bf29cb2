#include <mainspring/cron.hpp>

#include "base/suggest.hpp"
#include "base/text.hpp"
#include "time/cron_search.hpp"

#include <map>
#include <mutex>

namespace mainspring {

struct detail::ParsedCron {
  ParsedCron(std::string_view source, Dialect stated);
  ParsedCron(const ParsedCron&) = delete;
  ~ParsedCron();

  CronFields fields;
  CronSearch search;
  std::string text;
  Dialect dialect;
};

namespace {

using detail::ParsedCron;

constexpr std::array<std::string_view, 4> dialect_names{"auto", "crontab", "spring", "quartz"};

// The parsed forms that are in use. Each key views the text inside its own form.
class LiveForms {
 public:
  // Never destroyed, because a static CronExpression may outlive any other static object.
  static LiveForms& instance() {
    static LiveForms& forms = *new LiveForms;
    return forms;
  }

  std::shared_ptr<const ParsedCron> find_or_parse(std::string_view text, Dialect dialect) {
    std::shared_ptr<const ParsedCron> form;  // Outlives the lock, which its destructor takes.
    const std::lock_guard lock(mutex_);
    if (const auto found = forms_.find({dialect, text}); found != forms_.end()) {
      if (auto live = found->second.lock()) return live;
      forms_.erase(found);
    }
    form = std::make_shared<const ParsedCron>(text, dialect);
    forms_.emplace(Key{dialect, form->text}, form);
    return form;
  }

  void remove(const ParsedCron& form) {
    const std::lock_guard lock(mutex_);
    const auto found = forms_.find({form.dialect, form.text});
    if (found != forms_.end() && found->second.expired()) forms_.erase(found);
  }

 private:
  using Key = std::pair<Dialect, std::string_view>;

  std::mutex mutex_;
  std::map<Key, std::weak_ptr<const ParsedCron>> forms_;
};

}  // namespace

ParsedCron::ParsedCron(std::string_view source, Dialect stated)
    : fields(parse_cron(source, stated)), search(fields), text(source), dialect(stated) {}

ParsedCron::~ParsedCron() { LiveForms::instance().remove(*this); }

Dialect parse_dialect(std::string_view text) {
  const std::string_view name = detail::trim(text);
  if (detail::same_word(name, "automatic")) return Dialect::automatic;
  for (std::size_t i = 0; i < dialect_names.size(); ++i) {
    if (detail::same_word(name, dialect_names[i])) return static_cast<Dialect>(i);
  }
  throw ParseError("dialect must be " + detail::join_words(dialect_names, "or") + ", not " +
                       detail::quote(name) + detail::did_you_mean(name, dialect_names),
                   {0, text.size()});
}

std::string_view to_string(Dialect dialect) noexcept {
  return dialect_names[static_cast<std::size_t>(dialect)];
}

CronExpression CronExpression::parse(std::string_view text, Dialect dialect) {
  return CronExpression(LiveForms::instance().find_or_parse(text, dialect));
}

std::optional<TimePoint> CronExpression::next(TimePoint after, Zone zone) const noexcept {
  return parsed_->search.next(after, detail::ZoneTable::of(zone));
}

bool CronExpression::impossible() const noexcept { return parsed_->search.impossible(); }
const std::string& CronExpression::text() const noexcept { return parsed_->text; }
Dialect CronExpression::dialect() const noexcept { return parsed_->dialect; }
std::string CronExpression::describe() const { return detail::describe_cron(parsed_->fields); }

}  // namespace mainspring

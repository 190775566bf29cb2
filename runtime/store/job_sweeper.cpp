#include "store/job_sweeper.hpp"

namespace mainspring::detail::store {
namespace {

using namespace std::chrono_literals;

constexpr Duration pause_between_pages = 50ms;

bool is_orphan(const SharedJob& job, const Membership& membership) {
  const auto is_alive = [&](NodeId node) { return membership.has(node); };
  const auto is_declared = [&](const auto& one) {
    return std::ranges::any_of(one.nodes, is_alive);
  };
  return std::ranges::none_of(job.declarations, is_declared) &&
         std::ranges::none_of(job.runs, is_alive, &StoredRun::node);
}

// A damaged one is left to be looked at, or purged.
std::optional<SharedJob> read_if_sound(const std::string& state) {
  try {
    return decode<SharedJob>(state);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

void JobSweeper::work() {
  if (!node_.is_claiming || node_.options.retention == Duration::max()) return;
  const Duration now = node_.clock.uptime();
  const Duration period = std::min<Duration>(node_.options.retention / 10, 24h);
  // Soon, for programs that never live a day; but after those that add their jobs have done so.
  if (!next_page_) next_page_ = now + std::min<Duration>(period, 1min);
  if (now < *next_page_) return;

  std::vector<std::pair<RowId, std::string>> page;
  node_.session.transact([&](Tables& tables) {
    page = tables.list_jobs(last_name_, batch_size);
    std::vector<RowId> unknown;
    for (const auto& [row, name] : page) {
      if (!cache_.has(name)) unknown.push_back(row);
    }
    if (!unknown.empty()) sweep(tables, unknown);
  });
  const bool is_last = page.size() < batch_size;
  last_name_ = is_last ? "" : page.back().second;
  next_page_ = node_.clock.uptime() + (is_last ? period : pause_between_pages);
}

void JobSweeper::sweep(Tables& tables, const std::vector<RowId>& rows) {
  const Tables::States locked = tables.lock_jobs(rows);
  const Membership membership = node_.lease.read_membership(tables);
  std::vector<RowId> marked, expired;
  std::vector<std::string> states;
  for (const auto& [row, state] : locked) {
    std::optional<SharedJob> job = read_if_sound(state);
    if (!job || !is_orphan(*job, membership)) continue;
    if (!job->orphaned) {
      job->orphaned = membership.now;
      marked.push_back(row);
      states.push_back(encode(*job));
    } else if (membership.now - *job->orphaned >= node_.options.retention) {
      expired.push_back(row);
    }
  }
  tables.write_jobs(marked, states);
  // A node that lost its lease for a while may have the job after all.
  if (!marked.empty()) tables.notify({.jobs = marked});
  tables.erase_jobs(expired);
}

TimePoint JobSweeper::next_visit() const noexcept {
  if (!node_.is_claiming || !next_page_) return never;
  return node_.lease.now() + (*next_page_ - node_.clock.uptime());
}

}  // namespace mainspring::detail::store

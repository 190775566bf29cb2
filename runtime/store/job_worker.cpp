#include "store/job_worker.hpp"

#include <format>

namespace mainspring::detail::store {
namespace {

using Purpose = Visit::Purpose;

struct JobClaim final : Claim {
  JobClaim(CompletionQueue& completions, const Visit& visit, const std::stop_token& term)
      : Claim(completions, visit.local->lane, term),
        entry(visit.entry),
        attempt(visit.claimed->attempt) {
    run = {.scheduled_time = attempt.slot,
           .attempt = attempt.number,
           .missed = attempt.missed,
           .fencing_token = visit.claimed->token};
  }

  std::optional<Duration> admit() noexcept override {
    if ((entry->paused && !attempt.requested) || !start()) return {};
    return attempt.lateness(ending.started.time_since_epoch());
  }

  const std::shared_ptr<JobEntry> entry;
  const Attempt attempt;
};

// A fault in one job's row must not hold up the others.
template <class F>
void with_row(Visit& visit, const std::string& text, F work) {
  try {
    visit.state = Tables::is_blank(text) ? SharedJob() : decode<SharedJob>(text);
    work();
  } catch (const std::exception& error) {
    visit.fault = error.what();
    visit.state.reset();
    visit.claimed.reset();
    visit.effects.clear();
  }
}

}  // namespace

struct JobWorker::Batch {
  std::vector<Visit> visits;
  std::function<void(JobRow&)> edit{};

  std::vector<HistoryEntry> history{};
  std::vector<std::string> warnings{}, faults{};
};

void JobWorker::work() {
  if (node_.is_claiming) ask_triggers();
  const std::stop_token term = node_.lease.term();
  Batch batch;
  {
    Session::Lock session(node_.session);
    for (const std::shared_ptr<Claim>& claim : completions_.take()) {
      const auto& ended = static_cast<const JobClaim&>(*claim);
      cache.note_end(*ended.entry, {ended.run.fencing_token, ended.ending});
    }
    batch.visits = cache.plan();
    if (batch.visits.empty()) return;
    transact(session, batch);
  }
  // Users' code may run from here on, and may change jobs.
  for (const Visit& visit : batch.visits) {
    if (visit.claimed) launch(visit, term);
  }
  report(batch);
}

void JobWorker::ask_triggers() {
  for (Question& question : cache.questions()) {
    bool succeeded = false;
    node_.host.jobs().ask_for_delegate(question.local->job, [&] {
      question.answer.slot = ask_custom_trigger(question.local->declared.trigger, question.context);
      succeeded = true;
    });
    cache.answer(question, succeeded);
  }
}

void JobWorker::change(const std::string& name, const std::function<void(JobRow&)>& edit) {
  const Duration give_up = node_.real_clock->uptime() + node_.options.timeout;
  for (;; node_.real_clock->sleep_for(lock_delay)) {
    Batch batch{.visits = {}, .edit = edit};
    {
      Session::Lock session(node_.session);
      std::optional<Visit> visit = cache.plan(name);
      if (!visit || visit->withdrawn) return;
      batch.visits.push_back(std::move(*visit));
      transact(session, batch);
    }
    node_.wakeup->ring();
    report(batch);
    const Visit& visit = batch.visits.front();
    if (visit.was_updated) return;
    if (!visit.fault.empty())
      throw Error("cannot change " + name + ": " + visit.fault, ErrorCode::other);
    if (node_.real_clock->uptime() > give_up) {
      throw Error("cannot change " + name + ": another session keeps its row locked",
                  ErrorCode::store_away);
    }
  }
}

void JobWorker::purge(const std::string& name) {
  Session::Lock session(node_.session);
  session.transact([&](Tables& tables) { tables.erase_job(name); });
  if (std::optional<Visit> visit = cache.plan(name)) {
    visit->purpose = Purpose::read;
    visit->row = 0;
    visit->state.emplace();
    cache.merge({&*visit, 1});
  }
  node_.wakeup->ring();
}

void JobWorker::transact(Session::Lock& session, Batch& batch) {
  try {
    session.transact([&](Tables& tables) {
      insert(tables, batch);
      update(tables, batch);
    });
  } catch (...) {
    // It may have been committed all the same.
    Notification unread;
    for (const Visit& visit : batch.visits) unread.jobs.push_back(visit.row);
    cache.invalidate(unread);
    node_.wakeup->ring();
    throw;
  }
  batch.faults = cache.merge(batch.visits);
}

// This is the only statement that can wait for another node, and it comes before any lock.
void JobWorker::insert(Tables& tables, Batch& batch) {
  std::vector<std::string> names;
  for (const Visit& visit : batch.visits) {
    if (visit.row == 0 && !visit.withdrawn) names.push_back(visit.entry->name);
  }
  auto rows = tables.insert_jobs(std::move(names));
  for (Visit& visit : batch.visits) {
    if (visit.row != 0) continue;
    visit.row = rows[visit.entry->name];
    visit.was_updated = visit.withdrawn;
  }
}

void JobWorker::update(Tables& tables, Batch& batch) {
  std::vector<RowId> wanted, unlocked;
  for (const Visit& visit : batch.visits) {
    if (visit.purpose != Purpose::read) wanted.push_back(visit.row);
  }
  const Tables::States locked = tables.lock_jobs(wanted);
  // After the locks, so that every node that a row names is a member unless it has gone.
  const Membership membership = locked.empty() ? Membership() : node_.lease.read_membership(tables);

  Notification notification;
  std::vector<std::string> states;
  states.reserve(locked.size());
  batch.history.reserve(locked.size());
  for (Visit& visit : batch.visits) {
    const auto found = locked.find(visit.row);
    if (found == locked.end()) {
      if (visit.purpose != Purpose::claim) unlocked.push_back(visit.row);
      continue;
    }
    with_row(visit, found->second, [&] {
      update(visit, batch, membership);
      std::string state = encode(*visit.state);
      visit.was_updated = true;
      visit.has_changed = state != found->second;
      if (!visit.has_changed) return;
      notification.jobs.push_back(visit.row);
      states.push_back(std::move(state));
    });
  }
  tables.write_jobs(notification.jobs, states);
  if (node_.options.history != 0) tables.write_history(batch.history);
  if (!notification.jobs.empty()) tables.notify(notification);

  const Tables::States read = tables.read_jobs(unlocked);
  for (Visit& visit : batch.visits) {
    if (visit.purpose == Purpose::claim || locked.contains(visit.row)) continue;
    if (const auto found = read.find(visit.row); found != read.end()) {
      with_row(visit, found->second, [] {});
    } else {  // It has been purged.
      visit.row = 0;
      visit.state.emplace();
    }
  }
}

void JobWorker::update(Visit& visit, Batch& batch, const Membership& membership) {
  JobEntry& entry = *visit.entry;
  SharedJob& state = *visit.state;
  const Viewpoint from{
      node_.id,        membership, membership.now, visit.row, visit.local->declared,
      visit.withdrawn, entry.held};
  JobRow row(state, from);
  if (row.settle()) {
    batch.warnings.push_back(entry.name + " starts over, because the database's clock went back");
  }
  if (const auto& answer = visit.answer; answer && row.question() &&
                                         answer->planned == state.planned &&
                                         answer->recorded == state.recorded) {
    row.machine().answer(answer->slot);
  }
  for (auto& [token, ending, was_accepted] : entry.ended) {
    was_accepted |= row.end(token, ending);
    if (was_accepted || visit.withdrawn || ending.kind == Ending::Kind::unstarted) continue;
    batch.warnings.push_back(
        std::format("{}: the end of the run with token {} is refused, because this node no longer "
                    "holds it",
                    entry.name, token));
  }
  if (visit.wants_start_run) row.machine().run_at_start();
  if (batch.edit) batch.edit(row);
  if (visit.purpose == Purpose::claim && membership.has(node_.id)) {
    visit.claimed = row.claim(node_.options.node);
  }
  row.save();
  visit.effects = std::move(row.effects);
  std::int64_t number = state.recorded - std::ssize(row.history);
  for (Store::PastRun& run : row.history)
    batch.history.push_back({visit.row, number++, std::move(run)});
}

void JobWorker::report(const Batch& batch) {
  const Reporter& reporter = node_.reporter;
  for (const std::string& text : batch.faults) reporter.log(LogLevel::error, text);
  for (const std::string& text : batch.warnings) reporter.log(LogLevel::warning, text);
  for (const Visit& visit : batch.visits) {
    for (const JobEffect& effect : visit.effects)
      node_.host.jobs().report(visit.local->job, effect);
    if (visit.has_finished) node_.host.jobs().set_finished(visit.local->job, *visit.has_finished);
  }
}

void JobWorker::launch(const Visit& visit, const std::stop_token& term) {
  const auto claim = std::make_shared<JobClaim>(completions_, visit, term);
  node_.lanes.add(visit.local->lane, claim);
  node_.host.jobs().launch(visit.local->job, claim);
}

}  // namespace mainspring::detail::store

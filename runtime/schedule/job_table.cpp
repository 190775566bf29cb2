#include "schedule/job_table.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

namespace mainspring::detail {
namespace {

// A delegate has a handle of its own.
bool is_surplus(const JobRecord& job) noexcept {
  return job.is_live() && job.has_finished &&
         job.pins == (job.owner == JobRecord::Owner::delegate ? 1 : 0);
}

}  // namespace

// Before any App with static storage, and without the check that a local static would cost each
// run.
[[gnu::init_priority(101)]] const JobPolicy JobRecord::default_policy;

struct JobTable::Names {
  static std::string_view name_of(std::string_view name) noexcept { return name; }
  static std::string_view name_of(const JobRecord* job) noexcept { return job->name; }

  struct Hash {
    using is_transparent = void;
    std::size_t operator()(const auto& key) const noexcept {
      return std::hash<std::string_view>{}(name_of(key));
    }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(const auto& a, const auto& b) const noexcept {
      return name_of(a) == name_of(b);
    }
  };

  boost::unordered_flat_set<JobRecord*, Hash, Equal> jobs;
};

JobTable::JobTable() : names_(std::make_unique<Names>()) {}
JobTable::~JobTable() = default;

JobRecord& JobTable::add(std::string name) {
  if (find(name)) throw Error("there is already a job named '" + name + "'", ErrorCode::name_taken);
  if (names_->jobs.size() == max_jobs) throw Error("an App holds at most 100,000,000 jobs");
  if (free_.empty()) {
    if (end_ == blocks_.size() * block_size) {
      blocks_.push_back(std::make_unique<JobRecord[]>(block_size));
    }
    (*this)[end_].index = end_;

    free_.push_back(end_++);
  }
  JobRecord& job = (*this)[free_.back()];
  job.name = std::move(name);
  names_->jobs.insert(&job);
  free_.pop_back();
  job.life = JobRecord::Life::live;
  return job;
}

JobRecord* JobTable::find(std::string_view name) const {
  const auto found = names_->jobs.find(name);
  return found == names_->jobs.end() ? nullptr : *found;
}

void JobTable::forget_name(JobRecord& job) noexcept { names_->jobs.erase(&job); }

void JobTable::shelve(JobRecord& job) noexcept {
  if (job.is_listed_as_finished) return;
  if (is_surplus(job)) {
    job.is_listed_as_finished = true;
    finished_.push_back(job.index);
  } else if (job.life == JobRecord::Life::released && job.pins == 0) {
    JobRecord blank;
    blank.index = job.index;
    blank.generation = job.generation;
    job = std::move(blank);
    free_.push_back(job.index);
  }
}

JobRecord* JobTable::take_surplus() noexcept {
  while (finished_.size() > max_finished_jobs) {
    JobRecord& job = (*this)[finished_.front()];
    finished_.pop_front();
    job.is_listed_as_finished = false;
    if (is_surplus(job)) return &job;
    review(job);
  }
  return nullptr;
}

}  // namespace mainspring::detail

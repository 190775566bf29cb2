#include "schedule/job_table.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

namespace mainspring::detail {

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
  if (find(name)) throw Error("there is already a job named '" + name + "'");
  if (size() == max_jobs) throw Error("an App holds at most 100,000,000 jobs");
  if (free_.empty()) {
    if (end_ == blocks_.size() * block_size) {
      blocks_.push_back(std::make_unique<JobRecord[]>(block_size));
    }
    (*this)[end_].index = end_;
    (*this)[end_].cancelled = true;
    free_.push_back(end_++);
  }
  JobRecord& job = (*this)[free_.back()];
  job.name = std::move(name);
  names_->jobs.insert(&job);
  free_.pop_back();
  job.cancelled = false;
  return job;
}

JobRecord* JobTable::find(std::string_view name) const {
  const auto found = names_->jobs.find(name);
  return found == names_->jobs.end() ? nullptr : *found;
}

void JobTable::forget_name(JobRecord& job) noexcept { names_->jobs.erase(&job); }

void JobTable::recycle(JobRecord& job) noexcept {
  JobRecord blank;
  blank.index = job.index;
  blank.slot_generation = job.slot_generation;
  blank.extra_generation = job.extra_generation;
  blank.cancelled = true;
  job = std::move(blank);
  free_.push_back(job.index);
}

std::size_t JobTable::size() const noexcept { return names_->jobs.size(); }

}  // namespace mainspring::detail

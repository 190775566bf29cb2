#pragma once

#include "store/claim.hpp"

#include <set>

namespace mainspring::detail::store {

/// What is to be claimed, in a line for each lane, the earliest first. Every serial object is a
/// lane, so those that have nothing due must cost nothing. Not thread-safe.
///
/// A `T` has a member `Position position`, and must be removed before it or its lane is destroyed.
template <class T>
class Waitlist {
 public:
  using Line = std::set<std::pair<TimePoint, T*>>;

  struct Position {
    Lane* lane = nullptr;
    typename Line::iterator entry{};
  };
  /// A line whose first is due, and how many claims its lane can start.
  struct Opening {
    const Line* line;
    std::size_t room;
  };

  /// Adds or moves `item`. A move within a lane leaves its Line in place.
  void put(T& item, Lane& lane, TimePoint time) {
    if (item.position.lane != &lane) remove(item);
    edit(lane, [&](Line& line) {
      if (item.position.lane) line.erase(item.position.entry);
      item.position = {&lane, line.emplace(time, &item).first};
    });
  }

  void remove(T& item) {
    if (Lane* lane = std::exchange(item.position.lane, nullptr)) {
      edit(*lane, [&](Line& line) { line.erase(item.position.entry); });
    }
  }

  /// The one that has waited longest comes first.
  [[nodiscard]] std::vector<Opening> openings(TimePoint now, std::size_t most) const {
    std::vector<Opening> found;
    for (const auto& [first, lane] : firsts_) {
      if (first > now || found.size() == most) break;
      if (const std::size_t room = lane->room()) found.push_back({&lines_.at(lane), room});
    }
    return found;
  }

  /// When to look for openings again, or `never`.
  [[nodiscard]] TimePoint next_opening(TimePoint now) const {
    TimePoint next = never;
    for (const auto& [first, lane] : firsts_) {
      if (first > now || next == now) return std::min(next, std::max(first, now));
      next = std::min(next, now + lane->wait_for_room());
    }
    return next;
  }

 private:
  template <class F>
  void edit(Lane& lane, F change) {
    Line& line = lines_[&lane];
    const auto first = [&] { return line.empty() ? never : line.begin()->first; };
    const TimePoint before = first();
    change(line);
    if (const TimePoint after = first(); after != before) {
      firsts_.erase({before, &lane});
      if (after != never) firsts_.emplace(after, &lane);
    }
    if (line.empty()) lines_.erase(&lane);
  }

  std::unordered_map<Lane*, Line> lines_;
  std::set<std::pair<TimePoint, Lane*>> firsts_;
};

}  // namespace mainspring::detail::store

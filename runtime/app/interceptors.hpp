#pragma once

#include <mainspring/reflect.hpp>
#include "invoke/chain.hpp"

#include <vector>

namespace mainspring::detail {

/// What `App::around` has been given, in order. The App's lock guards it.
class Interceptors {
 public:
  struct Entry {
    /// Empty for one that wraps every run.
    std::string attribute;
    std::shared_ptr<const Interceptor> interceptor;

    /// Throws Error if the class's table cannot say whether it applies.
    void check(const reflect::Class& type) const;
    /// Adds it to `chain`, if it applies.
    void link(Chain& chain) const;
  };

  void add(Entry entry) { entries_.push_back(std::move(entry)); }
  /// Throws Error if the class and these do not agree on which attributes wrap.
  void check(const reflect::Class& type) const;
  void link(Chain& chain) const {
    for (const Entry& entry : entries_) entry.link(chain);
  }

 private:
  std::vector<Entry> entries_;
};

}  // namespace mainspring::detail

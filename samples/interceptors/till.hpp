#pragma once

#include <stdexcept>
#include <string>

class Till {
 public:
  virtual ~Till() = default;

  [[shop::cached]] virtual int price(const std::string& item) {
    return ++look_ups, 100 * static_cast<int>(item.size());
  }

  [[shop::timed, shop::transactional]] virtual void sell(const std::string& item, int count) {
    takings += count * price(item);  // A call of its own method is wrapped too.
    if (count > 10) throw std::runtime_error("too many");
  }

  static inline int takings = 0;
  int look_ups = 0;
};

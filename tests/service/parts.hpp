#pragma once

#include <mainspring/clock.hpp>

struct Storage {
  virtual ~Storage() = default;
};

class [[component]] Shop {
 public:
  Shop(const Storage& used_storage, mainspring::Clock& used_clock)
      : storage(used_storage), clock(used_clock) {}

  const Storage& storage;
  mainspring::Clock& clock;
};

class [[component]] Disk : public Storage {};

#pragma once

#include "parts.hpp"

struct Egg {
  virtual ~Egg() = default;
};

class [[component]] Tape : public Storage {};

class [[component]] Hen {
 public:
  explicit Hen(Egg& /*egg*/) {}
};

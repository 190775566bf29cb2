#pragma once

#include "more_parts.hpp"

class [[component]] HensEgg : public Egg {
 public:
  explicit HensEgg(Hen& /*hen*/) {}
};

#pragma once
#include <cstdio>

/// Nothing here says when: tasks.xml does.
class [[component]] Reports {
 public:
  void summarise() { std::printf("summary %d\n", ++summaries_); }

 private:
  int summaries_ = 0;
};

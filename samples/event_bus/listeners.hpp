#pragma once
#include <cstdio>
#include <string>

class Warehouse {
  [[bus::on(topic = "order.paid")]] void pack(const std::string& order) {
    std::printf("packing %s, parcel %d\n", order.c_str(), ++parcels_);
  }
  int parcels_ = 0;
};

class Audit {
  [[bus::on(topic = "order.paid", priority = 10)]] [[bus::on(topic = "order.lost")]]
  static void note(const std::string& order) {
    std::printf("noted %s\n", order.c_str());
  }
};

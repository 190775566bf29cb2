#pragma once

#include <mainspring/app.hpp>
#include "courier.hpp"

template <>
struct mainspring::reflect::Table<Courier> {
  struct Managed final : Courier {
    using Courier::Courier;
    void deliver(const std::string& parcel) override { site.store("[\"" + parcel + "\"]"); }
    CallSite site;
  };
  using Needs = Group<>;

  static CallSite& site(void* object) {
    return static_cast<Managed*>(static_cast<Courier*>(object))->site;
  }
  static void replay(void* object, std::string_view text) {
    if (!text.starts_with("[\"")) throw DecodeError("parcel: expected a string");
    static_cast<Courier*>(object)->Courier::deliver(std::string(text.substr(2, text.size() - 4)));
  }

  static constexpr Argument arguments[] = {{"durable", true}};
  static constexpr Annotation annotations[] = {{"async", arguments, {}}};
  static constexpr Method methods[] = {{.name = "deliver",
                                        .result = Type::of<void>(),
                                        .annotations = annotations,
                                        .site = site,
                                        .replay = replay}};
  static constexpr Class info{.name = "Courier", .methods = methods};
};

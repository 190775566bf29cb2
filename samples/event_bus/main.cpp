// An event bus from an attribute of our own. The build passes `--namespace bus` to the tool.
#include <mainspring/invoke.hpp>
#include "listeners.mainspring.hpp"

#include <map>

namespace reflect = mainspring::reflect;

/// Calls every method marked [[bus::on(topic = ...)]], the highest priority first. For one thread.
class EventBus final : public mainspring::PostProcessor {
 public:
  void publish(std::string_view topic, const std::string& payload) const {
    for (const auto& [priority, listener] : listeners_) {
      if (listener.topic == topic) reflect::invoke(*listener.method, listener.object, payload);
    }
  }

  void process(mainspring::Object& object) override {
    for (const reflect::Method& method : object.type().methods) {
      for (const reflect::Annotation& on : method.annotations) {
        if (on.name != "bus::on") continue;
        const auto topic = on.get<std::string_view>("topic");
        if (!topic) throw mainspring::Error(object.name_of(method) + " names no topic");
        listeners_.emplace(on.get<std::int64_t>("priority").value_or(0),
                           Listener{*topic, &method, object.address()});
      }
    }
  }

  void release(mainspring::Object& object) noexcept override {
    std::erase_if(listeners_, [&](auto& entry) { return entry.second.object == object.address(); });
  }

 private:
  struct Listener {
    std::string_view topic;
    const reflect::Method* method;
    void* object;
  };
  std::multimap<std::int64_t, Listener, std::greater<>> listeners_;
};

// The tables are constants, so the compiler can read them too.
static_assert(reflect::Table<Warehouse>::info.method("pack")->annotation("bus::on") != nullptr);

int main() {
  const auto bus = std::make_shared<EventBus>();
  mainspring::App app;
  app.use(bus);
  const Warehouse& warehouse = app.add<Warehouse>();
  app.add<Audit>();

  bus->publish("order.paid", "order 1");
  app.remove(warehouse);
  bus->publish("order.paid", "order 2");
  bus->publish("order.lost", "order 3");
}

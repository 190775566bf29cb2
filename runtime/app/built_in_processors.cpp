#include "app/built_in_processors.hpp"

#include "app/names.hpp"
#include "config/run_options.hpp"
#include "invoke/endpoint.hpp"

namespace mainspring::detail {
namespace {

using reflect::Annotation;
using reflect::Method;

template <class F>
auto at(const Annotation& annotation, F work) {
  return at_place(place_of(annotation), work);
}

std::string executor_of(const Object& object, const Annotation& annotation) {
  return object.resolve(annotation.get<std::string_view>("executor").value_or(""));
}

// Of any other annotation than `scheduled`, only those with a run key.
std::vector<Setting> settings_of(const Annotation& annotation, const Config& config,
                                 const Config::Overrides& overrides) {
  std::vector<Setting> settings;
  const auto own = []<class T>(const T& value) -> SettingValue {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return std::string(value);
    } else {
      return value;
    }
  };
  for (const auto& [key, value] : annotation.arguments) {
    if (annotation.name != "scheduled" && !is_run_key(key)) continue;
    settings.push_back({std::string(key), std::visit(own, value), place_of(annotation)});
    fill_setting(settings.back(), config, overrides);
  }
  return settings;
}

JobBody call_of(void* object, const Method& method, Method::Call call) {
  const auto plain = [=] { return call(object, nullptr, nullptr); };
  const auto with_run = [=](const Run& run) {
    void* argument = const_cast<Run*>(&run);
    return call(object, &argument, nullptr);
  };
  const auto with_token = [=](const Run& run) {
    void* argument = const_cast<std::stop_token*>(&run.stop);
    return call(object, &argument, nullptr);
  };
  if (method.parameters.empty()) return plain;
  if (method.parameters.front().type.is<Run>()) return with_run;
  return with_token;
}

void make_serial(ManagedObject& object) {
  if (!object.type().annotation("serial")) return;
  for (const Method& method : object.type().methods) {
    for (const Annotation& annotation : method.annotations) {
      if (annotation.name != "async" && annotation.name != "scheduled") continue;
      const std::string executor = at(annotation, [&] { return executor_of(object, annotation); });
      if (!executor.empty()) return at(annotation, [&] { object.make_serial(executor); });
    }
  }
  object.make_serial({});
}

void schedule_jobs(ManagedObject& object) {
  JobNamer namer(object);
  for (const Method& method : object.type().methods) {
    for (const Annotation& annotation : method.annotations) {
      if (annotation.name != "scheduled") continue;
      std::string name = namer.next(method);
      if (const auto given = annotation.get<std::string_view>("name")) {
        name = object.qualify(at(annotation, [&] { return object.resolve(*given); }));
      }
      object.schedule(std::move(name), plan_for(object, method, &annotation),
                      body_for(object, method));
    }
  }
}

void add_hooks(ManagedObject& object) {
  using When = ManagedObject::When;
  for (const Method& method : object.type().methods) {
    for (const When when : {When::start, When::stop}) {
      const Annotation* hook = method.annotation(when == When::start ? "on_start" : "on_stop");
      if (!hook) continue;
      const auto settings = settings_of(*hook, object.app().config(), object.overrides());
      object.add_hook(when, object.name_of(method), body_for(object, method),
                      override_run_options({}, settings));
    }
  }
}

}  // namespace

void BuiltInProcessor::process(Object& object) {
  auto& managed = static_cast<ManagedObject&>(object);  // The App has no other kind.
  make_serial(managed);
  for (const Method& method : object.type().methods) {
    if (!method.site) continue;
    const Annotation* async = method.annotation("async");
    CallSite site = async ? open_site(object, method, *async)
                          : CallSite(managed.make_endpoint(object.name_of(method)));
    Endpoint::of(site).chain = managed.chain_of(method);
    method.site(object.address()) = std::move(site);
  }
  schedule_jobs(managed);
  add_hooks(managed);
}

CallSite BuiltInProcessor::open_site(Object& object, const Method& method,
                                     const Annotation& async) const {
  const RunOptions options =
      call_options(object, method, configured_.config(), configured_.settings());
  return at(async, [&] {
    CallSite site = object.open_site(object.name_of(method), executor_of(object, async));
    Endpoint::of(site).set_options(options);
    if (!method.replay) return site;
    if (!bind_durable) {
      throw Error(object.name_of(method) +
                      " is durable, which needs a store: call app.use(mainspring::sqlite(path)) "
                      "or app.use(mainspring::postgres(url)) before adding the object",
                  ErrorCode::wrong_state);
    }
    Endpoint::of(site).store = bind_durable(object, method, site);
    return site;
  });
}

std::string place_of(const Annotation& annotation) {
  const auto& [file, line, column] = annotation.location;
  return std::string(file) + ":" + std::to_string(line) + ":" + std::to_string(column);
}

RunOptions call_options(const Object& object, const Method& method, const Config& config,
                        const AppSettings& settings) {
  RunOptions options = override_run_options(
      {}, settings_of(*method.annotation("async"), config, object.overrides()));
  if (settings.calls.empty()) return options;
  const std::string of_class = std::string(object.type().name) + "::" + std::string(method.name);
  for (const std::string& name : {of_class, object.name_of(method)}) {
    for (const CallSettings& entry : settings.calls) {
      if (entry.id.name == name) options = override_run_options(options, entry.settings);
    }
  }
  return options;
}

bool can_be_scheduled(const Method& method) noexcept {
  if (method.parameters.size() != 1) return method.parameters.empty();
  const reflect::Type& type = method.parameters.front().type;
  const bool cannot_change = type.is_const() || type.reference() == reflect::Type::Reference::none;
  return cannot_change && (type.is<Run>() || type.is<std::stop_token>());
}

JobBody body_for(ManagedObject& object, const Method& method) {
  // A durable method's run is its stored call, so its job only stores that.
  if (method.replay) return call_of(object.address(), method, method.call);
  return JobCall::bind(
      call_of(object.address(), method, method.call_body ? method.call_body : method.call),
      object.address(), *object.chain_of(method));
}

Object::Plan plan_for(const Object& object, const Method& method, const Annotation* scheduled) {
  return [&object, &method, scheduled](const Config& config) {
    JobSpec spec;
    const Annotation* async = method.replay ? nullptr : method.annotation("async");
    if (scheduled) spec = read_job_spec(settings_of(*scheduled, config, object.overrides()));
    // The job does what the call would have done, so that its errors and retries are the job's.
    if (async) {
      std::vector<Setting> inherited = settings_of(*async, config, object.overrides());
      std::erase_if(inherited, [&](const Setting& setting) {
        return scheduled && scheduled->find(setting.key);
      });
      spec = override_job_spec(std::move(spec), inherited);
      JobOptions& options = spec.options;
      options.hands_off = true;
      if (!scheduled || !scheduled->find("max_concurrent")) {
        options.max_concurrent = static_cast<int>(max_pool_threads);
      }
      if (options.executor.empty()) {
        options.executor = executor_of(object, *async);
      }
    }
    return Schedule{std::move(spec.trigger), std::move(spec.options), spec.zone};
  };
}

std::string JobNamer::next(const Method& method) {
  const int number = ++counts_[method.name];
  return object_.name_of(method) + (number == 1 ? "" : "#" + std::to_string(number));
}

void JobNamer::skip_annotated() {
  for (const Method& method : object_.type().methods) {
    for (const Annotation& annotation : method.annotations) {
      if (annotation.name == "scheduled") ++counts_[method.name];
    }
  }
}

}  // namespace mainspring::detail

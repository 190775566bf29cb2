#include "store/call_writer.hpp"

#include <format>
#include <set>

namespace mainspring::detail::store {

struct CallWriter::Group {
  std::vector<std::string> methods, arguments;
  std::once_flag committed;
  std::optional<Error> error;
};

void CallWriter::write(const std::string& method, std::string arguments) {
  if (arguments.size() > max_arguments) {
    throw Error(
        std::format("cannot store a call of {}: its arguments take {} bytes, and the limit "
                    "is 16 MiB",
                    method, arguments.size()));
  }
  std::unique_lock lock(mutex_);
  if (!open_) open_ = std::make_shared<Group>();
  const std::shared_ptr<Group> group = open_;
  group->methods.push_back(method);
  group->arguments.push_back(std::move(arguments));
  lock.unlock();
  // The first to get here commits the group, and the others wait for that.
  std::call_once(group->committed, [&] { commit(*group); });
  if (group->error)
    throw Error("cannot store a call of " + method + ": " + group->error->what(),
                group->error->code());
}

void CallWriter::commit(Group& group) noexcept {
  try {
    session_.transact([&](Tables& tables) {
      std::unique_lock lock(mutex_);
      open_.reset();
      lock.unlock();
      tables.add_calls(group.methods, group.arguments);
      for (const std::string& method : std::set(group.methods.begin(), group.methods.end())) {
        tables.notify({.method = method});
      }
    });
  } catch (const std::exception& error) {
    const std::lock_guard lock(mutex_);
    if (open_.get() == &group) open_.reset();
    const auto* ours = dynamic_cast<const Error*>(&error);
    group.error = ours ? *ours : Error(error.what(), ErrorCode::other);
  }
}

}  // namespace mainspring::detail::store

#include "invoke/chain.hpp"

#include <mainspring/reflect.hpp>
#include <mainspring/run.hpp>
#include "execute/this_thread.hpp"

#include <boost/core/demangle.hpp>

namespace mainspring {
namespace detail {
namespace {

using LinkNode = AppendList<Chain::Link>::Node;

// A type's id is that of a pointer to it.
std::string quoted_name(const std::type_info& type) {
  const std::string pointer = boost::core::demangle(type.name());
  return "'" + pointer.substr(0, pointer.size() - 1) + "'";
}

[[noreturn]] void misuse(std::string_view name, const std::string& what) {
  throw Error(std::string(name) + ": " + what);
}

std::string result_type_of(const reflect::Method* method) {
  return method ? "; it returns '" + std::string(method->result.name()) + "'" : "";
}

}  // namespace

void throw_no_result(const std::type_info& wanted) {
  throw Error("the result is no " + quoted_name(wanted));
}

void Body::when_ended(EndHandler&& on_end) { on_end(Completion(nullptr, nullptr, typeid(void))); }

void Chain::invoke(Body& body, std::string_view name, bool is_run) const {
  if (!links.first()) return body.call();
  body.keeps_arguments = true;
  body.drop_result();  // That of an earlier attempt.
  Invocation invocation(body, name, method, is_run);
  invocation.next_ = links.first();
  invocation.proceed();
  if (body.lacks_result())
    misuse(name, "an interceptor returned without a result; call proceed or set_result");
}

}  // namespace detail

void Invocation::proceed() {
  // An earlier try may still be using the arguments. Its error was the interceptor's to look at.
  if (const auto earlier = body_.future()) {
    detail::FutureCore::wait(earlier, std::nullopt);
    if (earlier->take_error()) body_.drop_result();
  }
  const auto* node = static_cast<const detail::LinkNode*>(next_);
  while (node && node->item.is_for_runs && !is_run_) node = node->next();
  if (!node) {
    if (body_.is_spent)
      detail::misuse(name_,
                     "cannot proceed again, because an argument was moved into the first call; "
                     "take it by const reference");
    return body_.call();
  }
  const detail::Scoped inner(next_, node->next());
  const detail::Scoped its(annotation_, node->item.annotation);
  (*node->item.interceptor)(*this);
}

void Invocation::proceed(EndHandler on_end) {
  try {
    proceed();
  } catch (...) {
    on_end(Completion(std::current_exception(), nullptr, typeid(void)));
    throw;
  }
  body_.when_ended(std::move(on_end));
}

const void* Invocation::find_argument(std::size_t index, const std::type_info& type,
                                      std::string_view& text) const {
  if (!method_ || index >= method_->parameters.size())
    detail::misuse(name_, "it has no argument " + std::to_string(index));
  const reflect::Type& declared = method_->parameters[index].type;
  if (declared.id() != type)
    detail::misuse(name_, "argument " + std::to_string(index) + " is '" +
                              std::string(declared.name()) + "', not " + detail::quoted_name(type));
  if (body_.is_spent)
    detail::misuse(name_, "an argument was moved into the call; read them before proceed");
  if (const void* found = body_.argument(index, text)) return found;
  // A job's method takes its Run, or that one's token.
  if (declared.is<Run>()) return &this_run();
  return &this_run().stop;
}

const void* Invocation::find_result(const std::type_info& type) const {
  if (const void* found = body_.result_as(type)) return found;
  detail::misuse(name_, "it has no result that is " + detail::quoted_name(type) +
                            detail::result_type_of(method_));
}

bool Invocation::offer_reference(const std::type_info& type, const void* object,
                                 bool is_const) noexcept {
  return body_.set_reference(type, object, is_const);
}

void Invocation::offer_value(const std::type_info& type, void* value) {
  const auto earlier = body_.future();
  if (earlier) detail::FutureCore::wait(earlier, std::nullopt);
  if (!value || !body_.set_value(type, value)) {
    detail::misuse(name_, "its result cannot be this " + detail::quoted_name(type) +
                              detail::result_type_of(method_));
  }
  if (earlier) earlier->take_error();
}

}  // namespace mainspring

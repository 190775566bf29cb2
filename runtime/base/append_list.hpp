#pragma once

#include <atomic>
#include <utility>

namespace mainspring::detail {

/// A list that threads read without a lock while others append. Items never move.
template <class T>
class AppendList {
 public:
  struct Node {
    T item;
    std::atomic<Node*> link{nullptr};

    [[nodiscard]] const Node* next() const noexcept { return link.load(std::memory_order_acquire); }
  };

  AppendList() = default;
  AppendList(const AppendList&) = delete;
  ~AppendList() { clear(); }

  [[nodiscard]] const Node* first() const noexcept { return head_.load(std::memory_order_acquire); }

  const T& append(T item) {
    auto* node = new Node{std::move(item)};
    std::atomic<Node*>* link = &head_;
    for (Node* taken = nullptr; !link->compare_exchange_strong(taken, node); taken = nullptr) {
      link = &taken->link;
    }
    return node->item;
  }

  /// Only when no thread is reading.
  void clear() noexcept {
    for (Node* node = head_.exchange(nullptr); node;) delete std::exchange(node, node->link.load());
  }

 private:
  std::atomic<Node*> head_{nullptr};
};

}  // namespace mainspring::detail

#pragma once

#include <mainspring/error.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace mainspring {

namespace detail {

/// Whether moving a `T`, and destroying what is left, runs no code of a user's. A queue moves its
/// tasks under a lock. A class says so with a constant of this name.
template <class T>
inline constexpr bool moves_quietly =
    (std::is_trivially_move_constructible_v<T> && std::is_trivially_destructible_v<T>) ||
    requires { requires T::moves_quietly; };

/// Memory of 1 to `largest_block` bytes, which is reused. Any thread may give it back.
inline constexpr std::size_t largest_block = 4096;
void* take_block(std::size_t size);
void give_block(void* block, std::size_t size) noexcept;

}  // namespace detail

/// A callable that runs at most once and owns what it captured. Move-only; one thread at a time.
///
/// A callable of up to `inline_size` bytes needs no allocation of its own. One that has a member
/// `refuse(Refusal) noexcept` is told when it will never run, which is how a Future always
/// completes: dropping a Task counts as refusing it with `shut_down`.
class Task {
 public:
  static constexpr std::size_t inline_size = 120;

  Task() noexcept = default;

  template <class F>
    requires(!std::same_as<std::decay_t<F>, Task> && std::invocable<std::decay_t<F>&>)
  Task(F&& callable) {  // NOLINT(bugprone-forwarding-reference-overload)
    using Held = std::decay_t<F>;
    if constexpr (fits_inline<Held>) {
      ::new (static_cast<void*>(storage_)) Held(std::forward<F>(callable));
      operations_ = &operations_for<Held>;
    } else {
      auto* box = new typename Boxed<Held>::Box{Held(std::forward<F>(callable))};
      ::new (static_cast<void*>(storage_)) Boxed<Held>(box);
      operations_ = &operations_for<Boxed<Held>>;
    }
  }

  Task(Task&& other) noexcept { take(other); }
  Task& operator=(Task&& other) noexcept {
    if (this != &other) {
      refuse(Refusal::shut_down);
      take(other);
    }
    return *this;
  }
  ~Task() { refuse(Refusal::shut_down); }

  explicit operator bool() const noexcept { return operations_ != nullptr; }

  /// Runs the callable and destroys it, also when it throws. Does nothing if the Task is empty.
  void operator()() {
    if (const Operations* held = std::exchange(operations_, nullptr)) held->run(storage_);
  }

  /// Destroys the callable unrun. Returns whether it took note; if not, the loss is yours to
  /// report.
  bool refuse(Refusal reason) noexcept {
    const Operations* held = std::exchange(operations_, nullptr);
    return held == nullptr || held->drop(storage_, &reason);
  }

  /// Destroys the callable unrun and untold, for when its submitter gets an exception instead.
  void dismiss() noexcept {
    if (const Operations* held = std::exchange(operations_, nullptr)) held->drop(storage_, nullptr);
  }

  /// Whether the callable says, by a member `spent()`, that running it would do nothing.
  [[nodiscard]] bool spent() const noexcept {
    return operations_ == nullptr || operations_->spent(storage_);
  }

  /// Whether the callable says, by a constant `is_exempt`, that it carries on work that was
  /// accepted before. No pool evicts such a task.
  [[nodiscard]] bool exempt() const noexcept { return operations_ && operations_->exempt; }

 private:
  struct Operations {
    void (*run)(void* self);
    void (*relocate)(void* from, void* to) noexcept;
    bool (*drop)(void* self, const Refusal* reason) noexcept;
    bool (*spent)(const void* self) noexcept;
    bool exempt;
  };

  template <class F>
  static constexpr bool fits_inline =
      sizeof(F) <= inline_size && alignof(F) <= alignof(void*) && detail::moves_quietly<F>;

  template <class F>
  static constexpr bool refusable = requires(F& f) { f.refuse(Refusal::rejected); };

  template <class F>
  static constexpr bool declares_exempt = requires { requires F::is_exempt; };

  template <class F>
  struct Block {
    static void* operator new(std::size_t size) { return detail::take_block(size); }
    static void operator delete(void* block) noexcept { detail::give_block(block, sizeof(Block)); }
    F callable;
  };
  template <class F>
  struct Large {
    F callable;
  };

  template <class F>
  struct Boxed {
    using Box = std::conditional_t<sizeof(F) <= inline_size && alignof(F) <= alignof(void*),
                                   Block<F>, Large<F>>;

    explicit Boxed(Box* made) noexcept : box(made) {}
    Boxed(Boxed&& other) noexcept : box(std::exchange(other.box, nullptr)) {}
    ~Boxed() { delete box; }

    void operator()() { static_cast<void>(box->callable()); }
    void refuse(Refusal reason) noexcept
      requires refusable<F>
    {
      box->callable.refuse(reason);
    }

    Box* box;
  };

  template <class F>
  struct Owner {
    F& held;
    explicit Owner(void* storage) noexcept : held(*std::launder(static_cast<F*>(storage))) {}
    Owner(const Owner&) = delete;
    ~Owner() { held.~F(); }
  };

  template <class F>
  static constexpr Operations operations_for{
      [](void* self) { static_cast<void>(Owner<F>(self).held()); },
      [](void* from, void* to) noexcept { ::new (to) F(std::move(Owner<F>(from).held)); },
      [](void* self, [[maybe_unused]] const Refusal* reason) noexcept {
        const Owner<F> owner(self);
        if constexpr (refusable<F>) {
          if (reason != nullptr) owner.held.refuse(*reason);
        }
        return refusable<F>;
      },
      []([[maybe_unused]] const void* self) noexcept {
        if constexpr (requires(const F& f) { f.spent(); }) {
          return std::launder(static_cast<const F*>(self))->spent();
        }
        return false;
      },
      declares_exempt<F>};

  void take(Task& other) noexcept {
    operations_ = std::exchange(other.operations_, nullptr);
    if (operations_ != nullptr) operations_->relocate(other.storage_, storage_);
  }

  const Operations* operations_ = nullptr;
  alignas(void*) std::byte storage_[inline_size];
};

}  // namespace mainspring

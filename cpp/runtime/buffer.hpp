#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

namespace valent {

// Uninitialised, cache-line-aligned memory that only grows, so that a warm call allocates nothing.
template <class T>
class Buffer {
 public:
  T* data() const { return items_.get(); }
  T& operator[](size_t index) const { return items_.get()[index]; }
  size_t capacity() const { return capacity_; }

  // Makes room for `count` items, of which the first `kept` keep their values.
  T* reserve(size_t count, size_t kept = 0) {
    if (count > capacity_) grow(std::max(count, 2 * kept), kept);
    return data();
  }

  // Gives back what one outsize text made a long-lived scratch buffer take.
  void trim() {
    if (capacity_ * sizeof(T) > 4 * kHugePage) items_.reset(), capacity_ = 0;
  }

 private:
  static constexpr size_t kHugePage = 2 << 20;

  void grow(size_t count, size_t kept) {
    const size_t alignment = count * sizeof(T) >= kHugePage ? kHugePage : 64;
    const size_t bytes = (count * sizeof(T) + alignment - 1) / alignment * alignment;
    T* grown = static_cast<T*>(std::aligned_alloc(alignment, bytes));
    if (!grown) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    if (alignment == kHugePage) madvise(grown, bytes, MADV_HUGEPAGE);
#endif
    if (kept) std::memcpy(grown, data(), kept * sizeof(T));
    items_.reset(grown);
    capacity_ = bytes / sizeof(T);
  }

  struct Free {
    void operator()(T* items) const { std::free(items); }
  };
  std::unique_ptr<T, Free> items_;
  size_t capacity_ = 0;
};

// The calling thread's own T. Not inlined, or a shared library looks the address up at every use.
template <class T>
[[gnu::noinline]] T& per_thread() {
  thread_local T instance;
  return instance;
}

}  // namespace valent

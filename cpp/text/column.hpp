// The one view of users' texts. It points into their memory, in the encoding found there.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/buffer.hpp"
#include "runtime/thread_pool.hpp"

namespace valent {

enum class Encoding : uint8_t { kMissing, kUtf8, kLatin1, kUcs2, kUcs4 };

// In bytes or code units. It keeps every UTF-8 offset within 32 bits.
constexpr size_t kMaxTextSize = size_t{1} << 28;

struct Text {
  const void* data = nullptr;
  uint32_t size = 0;  // in code units
  Encoding encoding = Encoding::kMissing;

  bool missing() const { return encoding == Encoding::kMissing; }
  size_t unit() const {
    return encoding == Encoding::kUcs4 ? 4 : encoding == Encoding::kUcs2 ? 2 : 1;
  }

  // Other encodings are converted into `scratch`, on the thread that is about to read them.
  std::string_view utf8(Buffer<char>& scratch) const {
    if (encoding == Encoding::kUtf8) return {static_cast<const char*>(data), size};
    return convert(scratch);
  }

  // True for a text of nothing but spaces, controls and invisible characters.
  bool blank() const;

 private:
  std::string_view convert(Buffer<char>& scratch) const;
};

using Column = std::span<const Text>;

// Runs of rows with about equal work. A small column is one run, and so stays on its caller.
class RowRuns {
 public:
  RowRuns(Column column, int threads);
  size_t size() const { return bounds_.size() - 1; }

  // body(run, first row, end row)
  template <class Body>
  void for_each(const Body& body) const {
    parallel_for(size(), threads_, [&](size_t run) {
      if (run) between_runs();
      body(run, bounds_[run], bounds_[run + 1]);
    });
  }

  // May throw, which ends the job. The bindings listen for Ctrl-C here.
  static inline void (*between_runs)() = [] {};

 private:
  std::vector<size_t> bounds_{0};
  int threads_;
};

// Python strings lie scattered over the heap; asking early hides the cache misses.
inline void prefetch_ahead(Column column, size_t row) {
  const auto start = reinterpret_cast<uintptr_t>(column[std::min(row + 4, column.size() - 1)].data);
  for (size_t line = 0; line < 4; ++line)
    __builtin_prefetch(reinterpret_cast<const char*>(start + 64 * line));
}

}  // namespace valent

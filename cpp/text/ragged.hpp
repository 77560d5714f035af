// Builds flat arrays with one stretch for each text, on several threads.
#pragma once

#include <array>

#include "text/column.hpp"

namespace valent {

// kArrays parallel arrays of 32-bit items, which share their offsets.
template <size_t kArrays>
struct Ragged {
  std::array<Buffer<uint32_t>, kArrays> items;
  Buffer<int64_t> offsets;  // one more than there are texts
  size_t size = 0;          // of each array

  void make_room(size_t more) {
    for (auto& array : items) array.reserve(size + more, size);
  }
};

// append(text, part) adds one text's items to `part`. make_append() is called once for each run.
template <size_t kArrays, class MakeAppend>
Ragged<kArrays> build_ragged(Column column, int threads, const MakeAppend& make_append) {
  Ragged<kArrays> whole;
  int64_t* const offsets = whole.offsets.reserve(column.size() + 1);
  offsets[0] = 0;
  const RowRuns runs(column, threads);
  std::vector<Ragged<kArrays>> parts(runs.size());
  runs.for_each([&](size_t run, size_t first, size_t end) {
    // A run grows in warm scratch memory, and then takes only what it needs.
    auto& growing = per_thread<Ragged<kArrays>>();
    growing.size = 0;
    growing.make_room(1);
    auto append = make_append();
    for (size_t row = first; row < end; ++row) {
      prefetch_ahead(column, row);
      if (!column[row].missing()) append(column[row], growing);
      offsets[row + 1] = int64_t(growing.size);
    }
    parts[run].make_room(growing.size + 1);
    parts[run].size = growing.size;
    for (size_t i = 0; i < kArrays; ++i) {
      std::copy_n(growing.items[i].data(), growing.size, parts[run].items[i].data());
      growing.items[i].trim();
    }
  });

  std::vector<size_t> starts{0};
  for (const auto& part : parts) starts.push_back(starts.back() + part.size);
  whole.make_room(starts.back() + 1);
  whole.size = starts.back();
  runs.for_each([&](size_t run, size_t first, size_t end) {
    for (size_t i = 0; i < kArrays; ++i) {
      std::copy_n(parts[run].items[i].data(), parts[run].size, whole.items[i].data() + starts[run]);
    }
    for (size_t row = first; row < end; ++row) offsets[row + 1] += int64_t(starts[run]);
  });
  return whole;
}

}  // namespace valent

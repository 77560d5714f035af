#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace valent {

// A map keyed by 64-bit text hashes. Most words are absent, and a bit filter small enough to stay
// in cache says so without a branch.
template <class Value>
class HashTable {
 public:
  explicit HashTable(size_t most_entries)
      : slots_(std::bit_ceil(most_entries * 3 / 2 + 16)),
        filter_(slots_.size() / 8),
        slot_mask_(slots_.size() - 1),
        filter_shift_(64 - std::countr_zero(filter_.size())) {}

  Value& operator[](uint64_t hash) {
    filter_[hash >> filter_shift_] |= bits_of(hash);
    Slot& slot = slots_[position(hash)];
    slot.hash = hash;
    return slot.value;
  }

  bool may_hold(uint64_t hash) const { return !(bits_of(hash) & ~filter_[hash >> filter_shift_]); }

  void prefetch(uint64_t hash) const { __builtin_prefetch(&slots_[hash >> 6 & slot_mask_]); }

  const Value* find(uint64_t hash) const {
    if (!may_hold(hash)) return nullptr;
    const Slot& slot = slots_[position(hash)];
    return slot.hash ? &slot.value : nullptr;
  }

 private:
  struct Slot {
    uint64_t hash = 0;
    Value value{};
  };

  static uint64_t bits_of(uint64_t hash) {
    return uint64_t{1} << (hash & 63) | uint64_t{1} << (hash >> 32 & 63);
  }

  size_t position(uint64_t hash) const {
    size_t at = hash >> 6 & slot_mask_;
    while (slots_[at].hash != hash && slots_[at].hash) at = (at + 1) & slot_mask_;
    return at;
  }

  std::vector<Slot> slots_;
  std::vector<uint64_t> filter_;
  size_t slot_mask_;
  int filter_shift_;
};

}  // namespace valent

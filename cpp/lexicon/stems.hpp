#pragma once

#include <atomic>
#include <functional>

#include "runtime/buffer.hpp"
#include "text/hash.hpp"

namespace valent {

// The hashes of words' stems. Each thread remembers them, so the stemmer itself may be slow.
class Stems {
 public:
  using Stemmer = std::function<std::string(std::string_view)>;

  Stems() = default;
  explicit Stems(Stemmer stemmer) : stemmer_(std::move(stemmer)) {
    static std::atomic<uint64_t> made{0};
    serial_ = ++made;
  }

  explicit operator bool() const { return bool(stemmer_); }

  uint64_t hash_of(std::string_view form, uint64_t form_hash) const {
    const uint64_t key = mix(form_hash, serial_);
    Remembered* pair = per_thread<Cache>().slots.data() + 2 * (key % kPairs);
    if (pair[0].key != key) std::swap(pair[0], pair[1]);
    if (pair[0].key != key) pair[0] = {key, hash_text(stemmer_(form))};
    return pair[0].stem;
  }

 private:
  static constexpr size_t kPairs = 1 << 16;
  struct Remembered {
    uint64_t key, stem;
  };
  struct Cache {
    std::vector<Remembered> slots{2 * kPairs};
  };

  Stemmer stemmer_;
  uint64_t serial_ = 0;
};

}  // namespace valent

// The hash of words and n-grams. Saved linear models depend on every bit of it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace valent {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kHashPadding = 16;

// Up to 16 bytes of text, zero-filled.
struct Bytes16 {
  uint64_t low, high;
  bool operator==(const Bytes16&) const = default;
};

// Reads 16 bytes at `at` and keeps the first `size`.
inline Bytes16 load_bytes(const char* at, size_t size) {
  alignas(32) static constexpr uint64_t kKeep[4] = {~0ull, ~0ull, 0, 0};
  Bytes16 bytes, keep;
  std::memcpy(&bytes, at, 16);
  std::memcpy(&keep, reinterpret_cast<const char*>(kKeep) + 16 - size, 16);
  return {bytes.low & keep.low, bytes.high & keep.high};
}

// The constants hold bytes that UTF-8 never does, so no text can zero a factor.
constexpr uint64_t mix(uint64_t first, uint64_t second) {
  const __uint128_t product =
      __uint128_t{first ^ 0x9E3779B9FF4A7C15ull} * (second ^ 0xD6E8FEB86659FD93ull);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

inline uint64_t hash_bytes(Bytes16 bytes) { return mix(bytes.low, bytes.high); }

// Needs kHashPadding readable bytes after the text.
inline uint64_t hash_padded(const char* at, size_t size) {
  uint64_t hash = hash_bytes(load_bytes(at, std::min<size_t>(size, 16)));
  for (size_t done = 16; done < size; done += 16) {
    hash = mix(hash, hash_bytes(load_bytes(at + done, std::min<size_t>(size - done, 16))));
  }
  return hash;
}

inline uint64_t hash_text(std::string_view text) {
  return hash_padded(std::string(text).append(kHashPadding, '\0').data(), text.size());
}

// hash_text for a literal of at most 8 bytes.
consteval uint64_t hash_literal(std::string_view text) {
  uint64_t low = 0;
  for (size_t i = 0; i < text.size(); ++i) low |= uint64_t{static_cast<uint8_t>(text[i])} << 8 * i;
  return mix(low, 0);
}

}  // namespace valent

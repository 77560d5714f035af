#pragma once

#include <cstddef>
#include <cstdint>

namespace valent {

constexpr char32_t kReplacement = 0xFFFD;

struct Decoded {
  char32_t code;
  uint32_t size;
};

// Reads up to three bytes past `at`, so the text must be padded. A bad byte decodes as U+FFFD.
inline Decoded decode_utf8(const char* at) {
  const auto byte = [at](int index) { return char32_t{static_cast<uint8_t>(at[index])}; };
  const auto follows = [&](int index) { return (byte(index) & 0xC0) == 0x80; };
  const char32_t lead = byte(0);
  if (lead < 0x80) return {lead, 1};
  if (lead >= 0xC2 && follows(1)) {
    const char32_t second = byte(1) & 0x3F;
    if (lead < 0xE0) return {(lead & 0x1F) << 6 | second, 2};
    if (follows(2)) {
      const char32_t tail = second << 6 | (byte(2) & 0x3F);
      if (lead < 0xF0) return {(lead & 0x0F) << 12 | tail, 3};
      const char32_t code = (lead & 0x0F) << 18 | tail << 6 | (byte(3) & 0x3F);
      if (follows(3) && code <= 0x10FFFF) return {code, 4};
    }
  }
  return {kReplacement, 1};
}

// Returns the end of what it wrote. A lone surrogate becomes U+FFFD.
inline char* encode_utf8(char32_t code, char* out) {
  const auto put = [&](char32_t byte) { *out++ = static_cast<char>(byte); };
  if (code < 0x80) return put(code), out;
  if (code - 0xD800 < 0x800 || code > 0x10FFFF) code = kReplacement;
  if (code < 0x800) {
    put(0xC0 | code >> 6);
  } else {
    if (code < 0x10000) {
      put(0xE0 | code >> 12);
    } else {
      put(0xF0 | code >> 18);
      put(0x80 | (code >> 12 & 0x3F));
    }
    put(0x80 | (code >> 6 & 0x3F));
  }
  put(0x80 | (code & 0x3F));
  return out;
}

inline bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }
inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
inline bool is_lower(char byte) { return byte >= 'a' && byte <= 'z'; }
inline bool is_upper(char byte) { return byte >= 'A' && byte <= 'Z'; }
inline bool is_alnum(char byte) { return is_lower(byte) || is_digit(byte) || is_upper(byte); }

}  // namespace valent

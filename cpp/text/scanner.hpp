// The first step of both tokenizers: one vector pass that classifies a text's bytes.
#pragma once

#include <bit>
#include <cstring>

#include "runtime/isa.hpp"
#include "text/column.hpp"

namespace valent {

// A piece is a run of word bytes (see ByteMasks), or any other single byte but a blank.
struct Piece {
  uint32_t begin, size;
  bool plain;      // only ASCII letters and digits, with no letter three times in a row
  uint64_t upper;  // a bit for each capital among the first 56 bytes
};

class Scanner {
 public:
  void scan(const Text& text) {
    if (size_ > kOutsize) converted_.trim(), bytes_.trim(), bits_.trim();
    const std::string_view utf8 = text.utf8(converted_);
    size_ = static_cast<uint32_t>(utf8.size());
    const size_t blocks = scanned_blocks(size_);
    // Each copy follows a block of spaces, so that looking back needs no bounds check.
    char* bytes = bytes_.reserve(2 * 64 * (blocks + 1));
    uint64_t* bits = bits_.reserve(4 * blocks);
    masks_ = {bytes + 64,    bytes + 64 * (blocks + 2), bits,
              bits + blocks, bits + 2 * blocks,         bits + 3 * blocks};
    std::memset(masks_.raw - 64, ' ', 64);
    std::memset(masks_.lower - 64, ' ', 64);
    kernels().scan(utf8.data(), size_, masks_);
  }

  // The text between spaces, as it came and with ASCII capitals lowered.
  const char* raw() const { return masks_.raw; }
  const char* lower() const { return masks_.lower; }
  uint32_t size() const { return size_; }

  // Calls visit(piece), which returns the offset to go on from: the piece's end, or that of
  // something longer that it took in.
  template <class Visit>
  [[gnu::always_inline]] void for_each_piece(const Visit& visit) const {
    const ByteMasks masks = masks_;
    const uint32_t size = size_;
    uint32_t resume = 0;
    for (uint32_t base = 0; base < size; base += 64) {
      for (uint64_t starts = masks.starts[base / 64]; starts; starts &= starts - 1) {
        const uint32_t begin = base + std::countr_zero(starts);
        if (begin < resume) continue;
        const uint64_t word = bits_from(masks.word, begin);
        uint32_t length = std::countr_zero((~word & ~uint64_t{1}) | uint64_t{1} << kWindow);
        length = word & 1 ? length : 1;
        const uint64_t within = (uint64_t{1} << length) - 1;
        bool plain = (word & 1) & !(bits_from(masks.unusual, begin) & within);
        if (length == kWindow) [[unlikely]] {
          while (bits_from(masks.word, begin + length) & 1) ++length;
          plain = false;
        }
        resume = visit(Piece{begin, length, plain, bits_from(masks.upper, begin) & within});
      }
    }
  }

 private:
  static constexpr uint32_t kWindow = 56, kOutsize = 1 << 20;

  static uint64_t bits_from(const uint64_t* bits, uint32_t position) {
    uint64_t window;
    std::memcpy(&window, reinterpret_cast<const char*>(bits) + position / 8, 8);
    return window >> position % 8;
  }

  Buffer<char> converted_, bytes_;
  Buffer<uint64_t> bits_;
  ByteMasks masks_{};
  uint32_t size_ = 0;
};

}  // namespace valent

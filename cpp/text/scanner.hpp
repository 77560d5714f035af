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
  uint64_t upper;  // a bit for each capital among the first 64 bytes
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

  // Up to `most` plain bytes from any offset within the text; `most` is at most 56.
  Piece plain_run(uint32_t begin, uint32_t most) const {
    const auto bits = [begin](const uint64_t* mask) {
      uint64_t window;
      std::memcpy(&window, reinterpret_cast<const char*>(mask) + begin / 8, sizeof window);
      return window >> begin % 8;
    };
    const uint64_t stops = bits(masks_.unusual) | ~bits(masks_.word) | uint64_t{1} << most;
    return {begin, uint32_t(std::countr_zero(stops)), true,
            bits(masks_.upper) & (stops - 1) & ~stops};
  }

  // Calls visit(piece), which returns the offset to go on from: the piece's end, or that of
  // something longer that it took in.
  template <class Visit>
  [[gnu::always_inline]] void for_each_piece(const Visit& visit) const {
    uint32_t resume = 0;
    for (uint32_t base = 0; base < size_; base += 64) {
      const size_t block = base / 64;
      const uint64_t word = masks_.word[block], upper = masks_.upper[block];
      const uint64_t odd = masks_.unusual[block] | ~word, stops = masks_.starts[block] | ~word;
      for (uint64_t starts = masks_.starts[block]; starts; starts &= starts - 1) {
        const uint32_t bit = std::countr_zero(starts), begin = base + bit;
        if (begin < resume) continue;
        const uint64_t later_stops = stops >> bit & ~uint64_t{1};
        const uint64_t within = (later_stops - 1) & ~later_stops;
        Piece piece{begin, uint32_t(std::countr_zero(later_stops | uint64_t{1} << 63)),
                    !(odd >> bit & within), upper >> bit & within};
        if (!later_stops) [[unlikely]]
          finish_in_next_block(piece, 64 - bit);
        resume = visit(piece);
      }
    }
  }

 private:
  static constexpr uint32_t kOutsize = 1 << 20;

  [[gnu::always_inline]] void finish_in_next_block(Piece& piece, uint32_t size) const {
    for (size_t block = (piece.begin + size) / 64;; ++block, size += 64) {
      const uint64_t stops = masks_.starts[block] | ~masks_.word[block],
                     within = (stops - 1) & ~stops;
      piece.plain &= !(masks_.unusual[block] & within);
      piece.upper |= size < 64 ? (masks_.upper[block] & within) << size : 0;
      if (stops) return void(piece.size = size + std::countr_zero(stops));
    }
  }

  Buffer<char> converted_, bytes_;
  Buffer<uint64_t> bits_;
  ByteMasks masks_{};
  uint32_t size_ = 0;
};

}  // namespace valent

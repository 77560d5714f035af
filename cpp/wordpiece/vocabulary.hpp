#pragma once

#include <string>
#include <vector>

#include "text/hash_table.hpp"

namespace valent {

class Vocabulary {
 public:
  // A token's id is its place in `tokens`. Those that start with "##" continue a word.
  Vocabulary(const std::vector<std::string>& tokens, uint32_t unknown);

  // `word` is followed by kHashPadding readable bytes, here and below.
  const uint32_t* find(std::string_view word) const;

  // Writes the longest pieces from left to right, or one unknown id, and returns their end.
  uint32_t* split(std::string_view word, uint32_t* ids) const;

 private:
  HashTable<uint32_t> starts_, continuations_;
  size_t longest_start_ = 0, longest_continuation_ = 0;
  uint32_t unknown_;
};

}  // namespace valent

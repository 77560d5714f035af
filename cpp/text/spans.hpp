// Words and sentences as places in their texts. All offsets here count characters.
#pragma once

#include "text/ragged.hpp"
#include "text/utf8.hpp"

namespace valent {

// Turns UTF-8 offsets into character offsets, in linear time if they mostly rise.
class CharacterCounter {
 public:
  explicit CharacterCounter(const char* utf8) : utf8_(utf8) {}

  uint32_t at(size_t offset) {
    for (; bytes_ < offset; ++bytes_) characters_ += starts_character(utf8_[bytes_]);
    for (; bytes_ > offset; --bytes_) characters_ -= starts_character(utf8_[bytes_ - 1]);
    return characters_;
  }

 private:
  const char* utf8_;
  size_t bytes_ = 0;
  uint32_t characters_ = 0;
};

// Each gives the starts and the ends.
Ragged<2> find_words(Column column, int threads);
Ragged<2> find_sentences(Column column, int threads);

// Views of parts of texts, in linear time if they come in reading order.
class Slicer {
 public:
  Text slice(const Text& text, size_t start, size_t end);

 private:
  size_t byte_at(const Text& text, size_t character);

  Text text_;
  size_t bytes_ = 0, characters_ = 0;
};

}  // namespace valent

// BERT's normalizer and pre-tokenizer, for the words that are not plain ASCII.
#pragma once

#include <string>

#include "runtime/buffer.hpp"

namespace valent {

struct BertOptions {
  bool lowercase, strip_accents, split_chinese;
};

class Normalizer {
 public:
  // The normalized text with a space around each word, and kHashPadding readable bytes after it.
  // `text` is padded too. The result holds until the next call.
  std::string_view words(std::string_view text, const BertOptions& options);

 private:
  void add_decomposed(char32_t code);
  void flush_marks();
  void add_bare(char32_t code);
  void add_final(char32_t code);

  BertOptions options_{};
  std::u32string marks_;  // awaiting their canonical order
  Buffer<char> out_;
  char* end_ = nullptr;
};

}  // namespace valent

// WordPiece behind BERT's normalizer, with the same ids as `tokenizers`.
#pragma once

#include "text/ragged.hpp"
#include "wordpiece/normalizer.hpp"
#include "wordpiece/vocabulary.hpp"

namespace valent {

struct SpecialToken {
  std::string text;  // in brackets, as [SEP] is
  uint32_t id;
};

struct WordPieceOptions {
  BertOptions bert;
  bool tidy_social;  // see social.hpp
  uint32_t unknown, first, last;
  std::vector<SpecialToken> specials;
};

class WordPiece {
 public:
  WordPiece(const std::vector<std::string>& tokens, WordPieceOptions options);

  // Each text's ids between `first` and `last`. A missing text has none.
  Ragged<1> encode(Column column, int threads) const;

 private:
  class Worker;

  Vocabulary vocabulary_;
  WordPieceOptions options_;
  uint64_t serial_;  // tells a thread's word cache which tokenizer filled it
};

}  // namespace valent

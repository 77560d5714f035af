#include "wordpiece/vocabulary.hpp"

#include "text/hash.hpp"
#include "text/utf8.hpp"

namespace valent {
namespace {

constexpr ptrdiff_t kLongestWord = 100;  // characters

bool continues(const std::string& token) { return token.starts_with("##"); }

}  // namespace

Vocabulary::Vocabulary(const std::vector<std::string>& tokens, uint32_t unknown)
    : starts_(tokens.size()),
      continuations_(std::ranges::count_if(tokens, continues)),
      unknown_(unknown) {
  for (uint32_t id = 0; id < tokens.size(); ++id) {
    const std::string_view token = tokens[id];
    if (continues(tokens[id])) {
      continuations_[hash_text(token.substr(2))] = id;
      longest_continuation_ = std::max(longest_continuation_, token.size() - 2);
    } else {
      starts_[hash_text(token)] = id;
      longest_start_ = std::max(longest_start_, token.size());
    }
  }
}

const uint32_t* Vocabulary::find(std::string_view word) const {
  return starts_.find(hash_padded(word.data(), word.size()));
}

uint32_t* Vocabulary::split(std::string_view word, uint32_t* ids) const {
  const bool too_long =
      word.size() > kLongestWord && std::ranges::count_if(word, starts_character) > kLongestWord;
  const HashTable<uint32_t>* table = &starts_;
  size_t longest = too_long ? 0 : longest_start_;
  uint32_t* out = ids;
  while (!word.empty()) {
    // A prefix that ends inside a character is in no vocabulary, so bytes can stand for characters.
    const uint32_t* id = nullptr;
    size_t size = std::min(word.size(), longest);
    while (size && !(id = table->find(hash_padded(word.data(), size)))) --size;
    if (!id) return *ids = unknown_, ids + 1;
    *out++ = *id;
    word.remove_prefix(size);
    table = &continuations_, longest = longest_continuation_;
  }
  return out;
}

}  // namespace valent

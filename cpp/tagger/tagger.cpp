#include "tagger/tagger.hpp"

#include <stdexcept>

#include "text/hash.hpp"
#include "text/utf8.hpp"

namespace valent {
namespace {

constexpr size_t kContext = 2;  // words on each side

struct Spelling {
  uint64_t word = 0, shape = 0;
  uint64_t opening = 0, ending = 0;  // up to eight bytes each, the outermost lowest
};

Spelling spell(std::string_view word) {
  Spelling spelling;
  char lower[16 + kHashPadding] = {}, previous = 0;
  for (size_t at = 0; at < word.size(); ++at) {
    const char byte = word[at];
    const char kind = is_lower(byte) || byte & 0x80 ? 'x'
                      : is_upper(byte)              ? 'X'
                      : is_digit(byte)              ? '0'
                                                    : byte;
    const char plain = kind == 'X' ? char(byte | 0x20) : kind == '0' ? '0' : byte;
    if (at < 16) lower[at] = plain;
    if (kind != previous) spelling.shape = spelling.shape << 8 | uint8_t(kind);
    spelling.ending = spelling.ending << 8 | uint8_t(plain);
    previous = kind;
  }
  std::memcpy(&spelling.opening, lower, 8);
  spelling.word = hash_bytes(load_bytes(lower, 16));
  return spelling;
}

// Calls visit(index, features) from left to right, which returns that word's tag.
template <class Visit>
void walk(Tagger::Words words, const Visit& visit) {
  auto& buffer = per_thread<Buffer<Spelling>>();
  buffer.trim();
  Spelling* all = buffer.reserve(words.size() + 2 * kContext);
  std::fill_n(all, kContext, Spelling{});
  std::fill_n(std::ranges::transform(words, all + kContext, spell).out, kContext, Spelling{});
  uint64_t last = Tagger::kMostTags, before_last = last;
  for (size_t index = 0; index < words.size(); ++index) {
    const Spelling *at = all + kContext + index, &own = *at;
    const auto bytes = [](uint64_t packed, int count) {
      return packed & ((uint64_t{1} << 8 * count) - 1);
    };
    const uint64_t values[Tagger::kFeatures] = {0,
                                                own.word,
                                                own.shape,
                                                bytes(own.ending, 1),
                                                bytes(own.ending, 2),
                                                bytes(own.ending, 3),
                                                bytes(own.ending, 4),
                                                bytes(own.ending, 5),
                                                bytes(own.opening, 1),
                                                bytes(own.opening, 3),
                                                bytes(own.opening, 5),
                                                last,
                                                last << 8 | before_last,
                                                own.word + last,
                                                own.shape << 8 | last,
                                                at[-1].word,
                                                at[1].word,
                                                at[-2].word,
                                                at[2].word,
                                                bytes(at[1].ending, 3),
                                                at[1].shape << 16 ^ own.shape,
                                                bytes(at[-1].ending, 3),
                                                mix(own.word, at[1].word),
                                                mix(at[-1].word, own.word)};
    Tagger::Features features;
    for (size_t kind = 0; kind < features.size(); ++kind)
      features[kind] =
          uint32_t(mix(values[kind], kind * 0x2545F4914F6CDD1D) >> 32) % Tagger::kBuckets;
    before_last = last;
    last = visit(index, features);
  }
}

}  // namespace

Tagger::Tagger(std::span<const int8_t> weights, size_t tags) : tags_(tags) {
  if (!tags || tags > kMostTags || weights.size() != kBuckets * tags)
    throw std::invalid_argument("the tagger's weights do not match its tags");
  std::fill_n(weights_.reserve(kBuckets * kMostTags), kBuckets * kMostTags, 0);
  for (size_t bucket = 0; bucket < kBuckets; ++bucket)
    std::copy_n(&weights[bucket * tags], tags, &weights_[bucket * kMostTags]);
}

void Tagger::tag(Words words, uint8_t* tags) const {
  walk(words, [&](size_t index, const Features& features) {
    int16_t sums[kMostTags] = {};
    for (const uint32_t bucket : features) {
      const int8_t* row = &weights_[bucket * kMostTags];
      for (size_t tag = 0; tag < kMostTags; ++tag) sums[tag] = int16_t(sums[tag] + row[tag]);
    }
    return tags[index] = uint8_t(std::max_element(sums, sums + tags_) - sums);
  });
}

void Tagger::features(Words words, const uint8_t* tags, Features* out) {
  walk(words,
       [&](size_t index, const Features& features) { return out[index] = features, tags[index]; });
}

}  // namespace valent

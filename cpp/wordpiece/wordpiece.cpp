#include "wordpiece/wordpiece.hpp"

#include <atomic>

#include "text/hash.hpp"
#include "text/scanner.hpp"
#include "wordpiece/social.hpp"

namespace valent {
namespace {

// A few thousand words are most of any text, so each thread remembers how it split them.
struct alignas(32) CachedWord {
  static constexpr size_t kMostIds = 3;
  Bytes16 word;
  uint32_t ids[kMostIds];
  uint32_t count;
};

constexpr int kCacheBits = 15;

struct Scratch {
  Scanner scanner;
  Normalizer normalizer;
  std::string tidied;
  // Two, so that a cascade or a server with two tokenizers does not refill them on every call.
  Buffer<CachedWord> caches[2];
  uint64_t owners[2] = {};

  CachedWord* cache_for(uint64_t serial) {
    if (owners[0] != serial) std::swap(owners[0], owners[1]), std::swap(caches[0], caches[1]);
    if (owners[0] != serial)
      std::fill_n(caches[0].reserve(1 << kCacheBits), 1 << kCacheBits, CachedWord{});
    owners[0] = serial;
    return caches[0].data();
  }
};

std::atomic<uint64_t> tokenizers_made{0};

}  // namespace

class WordPiece::Worker {
 public:
  explicit Worker(const WordPiece& tokenizer)
      : vocabulary_(tokenizer.vocabulary_),
        options_(tokenizer.options_),
        scratch_(per_thread<Scratch>()),
        cache_(scratch_.cache_for(tokenizer.serial_)) {}

  void operator()(const Text& text, Ragged<1>& out) const {
    Scanner& scanner = scratch_.scanner;
    scanner.scan(text);
    if (options_.tidy_social) {
      tidy_social_text(scanner, vocabulary_, scratch_.tidied);
      scanner.scan({scratch_.tidied.data(), uint32_t(scratch_.tidied.size()), Encoding::kUtf8});
      if (scratch_.tidied.size() > 1 << 20) scratch_.tidied = std::string();
    }
    // No character decomposes into more pieces than it has bytes.
    out.make_room(scanner.size() + 8);
    uint32_t* ids = out.items[0].data() + out.size;
    *ids++ = options_.first;
    const char* const bytes = options_.bert.lowercase ? scanner.lower() : scanner.raw();
    CachedWord* const cache = cache_;
    scanner.for_each_piece([&](const Piece& piece) {
      if (piece.size <= 16) [[likely]] {
        const Bytes16 word = load_bytes(bytes + piece.begin, piece.size);
        const CachedWord& cached = cache[hash_bytes(word) >> (64 - kCacheBits)];
        if (((cached.word.low ^ word.low) | (cached.word.high ^ word.high)) == 0) [[likely]] {
          std::memcpy(ids, cached.ids, 16);
          ids += cached.count;
          return piece.begin + piece.size;
        }
      }
      const auto [end, resume] = encode_new(piece, bytes, ids);
      ids = end;
      return resume;
    });
    *ids++ = options_.last;
    out.size = ids - out.items[0].data();
  }

 private:
  // Returns the end of the ids, and where the text goes on.
  [[gnu::noinline]] std::pair<uint32_t*, uint32_t> encode_new(Piece piece, const char* bytes,
                                                              uint32_t* ids) const {
    const std::string_view word(bytes + piece.begin, piece.size);
    if (word == "[") {
      const std::string_view rest(scratch_.scanner.raw() + piece.begin,
                                  scratch_.scanner.size() - piece.begin);
      for (const auto& [text, id] : options_.specials) {
        if (rest.starts_with(text))
          return *ids = id, std::pair(ids + 1, piece.begin + uint32_t(text.size()));
      }
    }
    uint32_t* end = ids;
    if (piece.plain) {
      end = vocabulary_.split(word, ids);
    } else {
      for (std::string_view words = scratch_.normalizer.words(word, options_.bert);
           !words.empty();) {
        const std::string_view next = words.substr(0, words.find(' '));
        end = vocabulary_.split(next, end);
        words.remove_prefix(std::min(next.size() + 1, words.size()));
      }
    }
    if (piece.size <= 16 && size_t(end - ids) <= CachedWord::kMostIds && word != "[") {
      const Bytes16 key = load_bytes(word.data(), word.size());
      cache_[hash_bytes(key) >> (64 - kCacheBits)] = {
          key, {ids[0], ids[1], ids[2]}, uint32_t(end - ids)};
    }
    return {end, piece.begin + piece.size};
  }

  const Vocabulary& vocabulary_;
  const WordPieceOptions& options_;
  Scratch& scratch_;
  CachedWord* const cache_;
};

WordPiece::WordPiece(const std::vector<std::string>& tokens, WordPieceOptions options)
    : vocabulary_(tokens, options.unknown),
      options_(std::move(options)),
      serial_(++tokenizers_made) {}

Ragged<1> WordPiece::encode(Column column, int threads) const {
  return build_ragged<1>(column, threads, [&] { return Worker(*this); });
}

}  // namespace valent

// vaderSentiment 3.3.2's four numbers, to the last digit. Its quirks cannot be put as rules of the
// scope engine: it has other tokens, no clauses, and arithmetic whose order shows in the result.
#pragma once

#include <map>

#include "scoring/scorer.hpp"
#include "text/hash_table.hpp"
#include "vader/words.hpp"

namespace valent::vader {

struct Tables {
  using Values = std::vector<std::pair<std::string, double>>;
  Values valences, boosters, idioms;
  std::vector<std::string> negators;
  Emoji emoji;
};

// What the Python that runs us would do.
struct Host {
  Unicode unicode;
  bool compensates_sums;
};

struct Numbers {
  double negative, neutral, positive, compound;
};

class Analyzer : public Scorer {
 public:
  Analyzer(const Tables& tables, const Host& host);

  Numbers analyze(const Text& text) const;

  size_t outputs() const override { return 3; }
  Verdict score(const Text& text, float* shares) const override;

 private:
  class Reading;
  struct Entry {
    double valence = 0, boost = 0;
    bool rated = false, boosts = false, negates = false;
  };
  struct Phrase {
    double idiom = 0, boost = 0;
    bool is_idiom = false;
  };

  HashTable<Entry> words_;
  HashTable<Phrase> phrases_;
  Emoji emoji_;
  Host host_;
};

}  // namespace valent::vader

#pragma once

#include <limits>

#include "text/column.hpp"

namespace valent {

struct Verdict {
  int32_t label;  // -1 for none
  float score;
};

// The arrays of a Results.
struct Scores {
  int32_t* labels;
  float* scores;
  float* probabilities;  // a row for each text

  // Fills a row by judge(its probabilities), unless its text is missing.
  template <class Judge>
  void write(size_t row, const Text& text, size_t classes, const Judge& judge) const {
    constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();
    const std::span<float> own(probabilities + row * classes, classes);
    if (text.missing()) std::ranges::fill(own, kMissing);
    const Verdict verdict = text.missing() ? Verdict{-1, kMissing} : judge(own);
    labels[row] = verdict.label;
    scores[row] = verdict.score;
  }
};

// What the lexicon and the linear model share: each text is scored by itself, in one pass.
class Scorer {
 public:
  virtual ~Scorer() = default;
  virtual size_t outputs() const = 0;
  virtual Verdict score(const Text& text, float* probabilities) const = 0;

  void score_column(Column column, int threads, const Scores& out) const {
    const size_t width = outputs();
    RowRuns(column, threads).for_each([&](size_t, size_t first, size_t end) {
      for (size_t row = first; row < end; ++row) {
        prefetch_ahead(column, row);
        out.write(row, column[row], width,
                  [&](std::span<float> own) { return score(column[row], own.data()); });
      }
    });
  }
};

}  // namespace valent

#include "encoder/batching.hpp"

#include <numeric>
#include <stdexcept>

namespace valent {

Windows cut_windows(Sequences sequences, size_t longest, size_t prefix, size_t suffix) {
  const size_t specials = prefix + suffix;
  if (longest <= specials)
    throw std::invalid_argument("the model's length limit leaves no room for text");
  Windows windows;
  Ragged<1>& out = windows.sequences;
  out.make_room(sequences.tokens() + 1);
  out.offsets.reserve(sequences.size() + sequences.tokens() / (longest - specials) + 1)[0] = 0;
  for (size_t index = 0; index < sequences.size(); ++index) {
    if (sequences.length(index) < std::max<size_t>(specials, 1)) continue;
    const uint32_t *start = sequences.ids + sequences.offsets[index], *body = start + prefix;
    const size_t size = sequences.length(index) - specials;
    const size_t count =
        std::max<size_t>(1, (size + longest - specials - 1) / (longest - specials));
    for (size_t window = 0; window < count; ++window) {
      const size_t first = size * window / count, end = size * (window + 1) / count;
      out.make_room(end - first + specials);
      uint32_t* to = std::copy(start, body, out.items[0].data() + out.size);
      std::copy_n(body + size, suffix, std::copy(body + first, body + end, to));
      out.size += end - first + specials;
      windows.owners.push_back(int64_t(index));
      out.offsets[windows.owners.size()] = int64_t(out.size);
    }
  }
  return windows;
}

void pool_windows(Column column, const ScoredWindows& windows, const Head& head,
                  const Scores& out) {
  std::vector<float> one(head.classes);
  std::vector<double> sums(head.classes);
  for (size_t row = 0, window = 0; row < column.size(); ++row) {
    std::ranges::fill(sums, 0);
    double tokens = 0;
    for (; window < windows.owners.size() && size_t(windows.owners[window]) == row; ++window) {
      const auto length = double(windows.offsets[window + 1] - windows.offsets[window]);
      std::copy_n(windows.logits + window * head.classes, head.classes, one.begin());
      head.activate(one);
      for (size_t i = 0; i < head.classes; ++i) sums[i] += length * one[i];
      tokens += length;
    }
    // Only a missing target leaves a text that has words without a window.
    const bool lacks_target = tokens == 0 && !column[row].missing() && !column[row].blank();
    out.write(row, lacks_target ? Text{} : column[row], head.classes,
              [&](std::span<float> probabilities) {
                if (tokens == 0 || column[row].blank()) return head.blank(probabilities);
                for (size_t i = 0; i < head.classes; ++i)
                  probabilities[i] = float(sums[i] / tokens);
                return head.verdict(probabilities);
              });
  }
}

size_t fit_bucket(std::span<const int64_t> lengths, const Bucket& bucket) {
  size_t count = 0, tokens = 0;
  for (const int64_t length : lengths.first(std::min(lengths.size(), bucket.sequences))) {
    tokens += size_t(length);
    const size_t dummies = bucket.sequences - count - 1;  // each has from 1 to `longest` tokens
    if (size_t(length) > bucket.longest || tokens + dummies > bucket.tokens ||
        tokens + dummies * bucket.longest < bucket.tokens)
      break;
    ++count;
  }
  return count;
}

void pack_batch(Sequences sequences, std::span<const int64_t> chosen, const Bucket& bucket,
                const PackedBatch& out) {
  if (chosen.size() > bucket.sequences || bucket.tokens > bucket.sequences * bucket.longest)
    throw std::invalid_argument("the batch does not fit its bucket");
  size_t at = 0;
  int32_t* padding = out.token_offsets + bucket.tokens;
  for (size_t slot = 0; slot < bucket.sequences; ++slot) {
    const bool real = slot < chosen.size();
    if (real && size_t(chosen[slot]) >= sequences.size())
      throw std::out_of_range("no such sequence");
    const size_t left = bucket.tokens - at, later = bucket.sequences - slot - 1;
    const size_t length = real ? sequences.length(chosen[slot]) : left / (later + 1);
    if (!length || length > std::min(left, bucket.longest) ||
        left - length > later * bucket.longest)
      throw std::invalid_argument("the batch does not fit its bucket");
    if (real) {
      std::copy_n(sequences.ids + sequences.offsets[chosen[slot]], length, out.ids + at);
    } else {
      std::fill_n(out.ids + at, length, 0);
    }
    const auto padded_start = int32_t(slot * bucket.longest);
    std::iota(out.positions + at, out.positions + at + length, 0);
    std::iota(out.token_offsets + at, out.token_offsets + at + length, padded_start);
    std::iota(padding, padding + bucket.longest - length, padded_start + int32_t(length));
    padding += bucket.longest - length;
    out.starts[slot] = int32_t(at);
    at += length;
  }
  out.starts[bucket.sequences] = int32_t(at);
}

}  // namespace valent

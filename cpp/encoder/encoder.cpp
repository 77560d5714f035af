#include "encoder/encoder.hpp"

#include <atomic>
#include <stdexcept>

#include "runtime/thread_pool.hpp"

namespace valent {
namespace {

// Enough tokens to hide the weights' trip from memory, and few enough to stay in the L2 cache.
constexpr size_t kPassTokens = 240;

void require(bool holds, const char* what) {
  if (!holds) throw std::invalid_argument(what);
}

std::vector<Linear*> checked_matrices(EncoderWeights& w) {
  require(w.hidden && w.hidden % kPanel == 0 && (w.head_size == 32 || w.head_size == 64),
          "the native encoder does not support this hidden size or head size");
  const size_t slabs = w.hidden / kPanel;
  require(!w.layers.empty() && w.last_keys.size() == slabs && w.last_values.size() == slabs,
          "the encoder lacks a layer");
  std::vector<Linear*> matrices;
  const auto add = [&](Linear& linear, size_t inputs, size_t outputs) {
    require(linear.inputs == inputs && linear.outputs == outputs && inputs && inputs % kPanel == 0,
            "a matrix has the wrong shape");
    matrices.push_back(&linear);
  };
  for (Layer& layer : w.layers) {
    const bool last = &layer == &w.layers.back();
    add(layer.projections, w.hidden, (last ? 1 : 3) * w.hidden);
    for (size_t slab = 0; last && slab < slabs; ++slab) {
      add(w.last_keys[slab], kPanel, w.hidden);
      add(w.last_values[slab], w.hidden, kPanel);
    }
    add(layer.output, w.hidden, w.hidden);
    require(!layer.feed_forward.empty(), "a layer lacks its feed-forward block");
    for (auto& [up, down] : layer.feed_forward) {
      require(up.is_int8() == layer.feed_forward.front().up.is_int8(), "a block mixes precisions");
      add(up, w.hidden, up.outputs);
      add(down, up.outputs, w.hidden);
    }
  }
  if (w.pooler_kind == Pooler::kNone) {
    require(w.classes == w.hidden, "an encoder without a pooler gives its states");
    return matrices;
  }
  add(w.pooler, w.hidden, w.hidden);
  add(w.classifier, w.hidden, (w.classes + kPanel - 1) / kPanel * kPanel);
  return matrices;
}

// The end of a pass that starts at `first`: as near to `tokens` as whole sequences come.
size_t pass_end(Sequences sequences, size_t first, size_t tokens) {
  size_t end = first + 1;
  while (end < sequences.size() &&
         sequences.start(end) + sequences.length(end) / 2 <= sequences.start(first) + tokens)
    ++end;
  return end;
}

}  // namespace

Encoder::Encoder(EncoderWeights weights) : weights_(std::move(weights)) {
  const std::vector<Linear*> matrices = checked_matrices(weights_);
  size_t bytes = 0;
  for (const Linear* linear : matrices) bytes += linear->panels() * linear->panel_bytes();
  Linear* previous = nullptr;
  char* next = matrices_.reserve(bytes);
  for (Linear* linear : matrices) {
    const size_t size = linear->panels() * linear->panel_bytes();
    linear->weights = std::memcpy(next, linear->weights, size);
    if (previous) previous->successor = {next, size};
    previous = linear;
    next += size;
  }
}

void Encoder::run(Sequences sequences, int threads, Output output, float* out) const {
  size_t longest = 0;
  for (size_t index = 0; index < sequences.size(); ++index) {
    require(sequences.length(index) - 1 < weights_.longest, "a sequence is empty or too long");
    longest = std::max(longest, sequences.length(index));
  }
  for (const uint32_t id :
       std::span(sequences.ids + sequences.offsets.front(), sequences.tokens())) {
    require(id < weights_.vocabulary,
            "the tokenizer gives ids that the model has no embedding for");
  }

  // With too few texts to keep every thread busy, the threads share each step instead.
  const size_t team = size_t(threads);
  const bool by_text = sequences.tokens() >= team * std::max(2 * longest, kPassTokens / 2);
  std::atomic<size_t> next{0};
  parallel_for(by_text ? team : 1, threads, [&](size_t) {
    for (size_t first = next; first < sequences.size();) {
      // Passes are sized so that the threads run out of work together.
      const size_t left = sequences.tokens() - sequences.start(first);
      const size_t tokens =
          by_text ? std::clamp(left / (team + 1), kPassTokens / 4, kPassTokens) : 2 * kPassTokens;
      const size_t end = pass_end(sequences, first, team == 1 ? kPassTokens : tokens);
      if (!next.compare_exchange_weak(first, end)) continue;
      const size_t row = output == Output::kPerToken ? sequences.start(first) : first;
      run_pass(weights_, sequences.slice(first, end), by_text ? 1 : threads, output,
               out + row * width(output));
      first = next;
    }
  });
}

}  // namespace valent

#include "encoder/pass.hpp"

#include <cmath>

#include "runtime/buffer.hpp"
#include "runtime/isa.hpp"
#include "runtime/thread_pool.hpp"

namespace valent {
namespace {

// Rows of activations, and their int8 form where the next product wants it.
struct Rows {
  Buffer<float> values, scales;
  Buffer<uint8_t> bytes;
  size_t count = 0, width = 0;

  void resize(size_t new_count, size_t new_width) {
    count = new_count, width = new_width;
    values.reserve(count * width), bytes.reserve(count * width), scales.reserve(count);
  }
  float* row(size_t index) const { return values.data() + index * width; }
};

struct Workspace {
  Rows states, inner, firsts, kept;
  std::vector<Rows> parts;
};

// For a thread's share of a step.
struct Scratch {
  Rows slab, heads;
  Buffer<float> floats, rotated;
};

class Pass {
 public:
  Pass(const EncoderWeights& weights, Sequences sequences, int threads)
      : w_(weights),
        sequences_(sequences),
        threads_(threads),
        kernels_(kernels()),
        space_(per_thread<Workspace>()) {}

  void run(Output output, float* out) {
    Rows &states = space_.states, &firsts = space_.firsts;
    embed(states);
    for (size_t index = 0; index + 1 < w_.layers.size(); ++index) {
      attend(w_.layers[index], states);
      // The last layer reads all tokens as floats.
      finish_layer(w_.layers[index], states,
                   index + 2 < w_.layers.size() ? &w_.layers[index + 1].projections : nullptr);
    }
    if (output == Output::kPerToken) return copy(states, w_.hidden, out);
    const bool pools = w_.pooler_kind != Pooler::kNone;
    attend_from_first_tokens(w_.layers.back(), states, firsts);
    finish_layer(w_.layers.back(), firsts, pools ? &w_.pooler : nullptr);
    if (pools) classify(firsts);
    copy(firsts, w_.classes, out);
  }

 private:
  // body(first, end) over one contiguous share of [0, count) for each thread.
  template <class Body>
  void share(size_t count, const Body& body) const {
    const size_t parts = std::min(count, size_t(threads_));
    parallel_for(parts, threads_,
                 [&](size_t part) { body(count * part / parts, count * (part + 1) / parts); });
  }

  void quantize(Rows& rows, size_t first, size_t end, const Linear* next) const {
    if (!next || !next->is_int8()) return;
    float* rotated = per_thread<Scratch>().rotated.reserve(rows.width);
    for (size_t index = first; index < end; ++index) {
      rows.scales[index] =
          kernels_.quantize(rows.row(index), rows.width, &rows.bytes[index * rows.width], rotated);
    }
  }

  void normalize(Rows& rows, size_t index, const Norm& norm, const Linear* next) const {
    kernels_.layer_norm(rows.row(index), rows.width, norm.gain, norm.bias, w_.epsilon);
    quantize(rows, index, index + 1, next);
  }

  void normalize(Rows& rows, const Norm& norm, const Linear* next) const {
    share(rows.count, [&](size_t first, size_t end) {
      for (size_t index = first; index < end; ++index) normalize(rows, index, norm, next);
    });
  }

  // Some panels of a product, of which `out` is the first column.
  void multiply(const Rows& in, const Linear& linear, size_t first, size_t end, float* out,
                size_t out_stride, Epilogue epilogue, const void* upcoming) const {
    const bool int8 = linear.is_int8();
    const size_t column = first * kPanel;
    (int8 ? kernels_.multiply_int8 : kernels_.multiply_float)({
        .in = int8 ? static_cast<const void*>(in.bytes.data()) : in.values.data(),
        .in_stride = in.width,
        .in_scales = in.scales.data(),
        .weights = linear.panel(first),
        .weight_scales = int8 ? linear.scales + column : nullptr,
        .zero_points = int8 ? linear.zero_points + column : nullptr,
        .bias = linear.bias + column,
        .out = out,
        .out_stride = out_stride,
        .rows = in.count,
        .depth = linear.inputs,
        .panels = end - first,
        .epilogue = epilogue,
        .upcoming = upcoming,
    });
  }

  void multiply(const Rows& in, const Linear& linear, Rows& out, Epilogue epilogue) const {
    out.resize(in.count, linear.outputs);
    share(linear.panels(), [&](size_t first, size_t end) {
      multiply(in, linear, first, end, out.row(0) + first * kPanel, out.width, epilogue,
               linear.same_share_of_successor(first));
    });
  }

  void quantize_and_multiply(Rows& in, const Linear& linear, Rows& out, Epilogue epilogue) const {
    if (linear.is_int8())
      share(in.count, [&](size_t first, size_t end) { quantize(in, first, end, &linear); });
    multiply(in, linear, out, epilogue);
  }

  void embed(Rows& states) const {
    states.resize(sequences_.tokens(), w_.hidden);
    const uint32_t* ids = sequences_.ids + sequences_.offsets.front();
    share(states.count, [&](size_t first, size_t end) {
      for (size_t token = first, sequence = 0; token < end; ++token) {
        while (sequences_.start(sequence + 1) <= token) ++sequence;
        const float* word = w_.words + ids[token] * w_.hidden;
        const float* position = w_.positions + (token - sequences_.start(sequence)) * w_.hidden;
        std::transform(word, word + w_.hidden, position, states.row(token), std::plus());
        normalize(states, token, w_.embedding_norm, &w_.layers.front().projections);
      }
    });
  }

  // Slab by slab, so that queries, keys and values are used while they are in cache.
  void attend(const Layer& layer, const Rows& states) const {
    Rows& context = space_.inner;
    context.resize(states.count, w_.hidden);
    const auto attend_head =
        layer.projections.is_int8() ? kernels_.attend_int16 : kernels_.attend_float;
    share(w_.hidden / kPanel, [&](size_t first, size_t end) {
      Scratch& scratch = per_thread<Scratch>();
      scratch.slab.resize(states.count, 3 * kPanel);
      float* floats = scratch.floats.reserve(attention_scratch(w_.longest));
      for (size_t slab = first; slab < end; ++slab) {
        multiply(states, layer.projections, 3 * slab, 3 * slab + 3, scratch.slab.row(0), 3 * kPanel,
                 Epilogue::kStore,
                 slab + 1 < end ? layer.projections.panel(3 * slab + 3)
                                : layer.projections.same_share_of_successor(3 * first));
        for (size_t sequence = 0; sequence < sequences_.size(); ++sequence) {
          for (size_t head = 0; head < kPanel; head += w_.head_size) {
            const float* queries = scratch.slab.row(sequences_.start(sequence)) + head;
            float* out = context.row(sequences_.start(sequence)) + slab * kPanel + head;
            attend_head({queries, queries + kPanel, queries + 2 * kPanel, 3 * kPanel,
                         sequences_.length(sequence), w_.head_size, out, w_.hidden, floats});
          }
        }
      }
    });
  }

  // Only the first token reaches the classifier. As q.(Kx) = (K'q).x and sum(p Vx) = V sum(p x),
  // the other tokens need neither keys nor values.
  void attend_from_first_tokens(const Layer& layer, const Rows& states, Rows& firsts) const {
    const size_t count = sequences_.size(), heads = kPanel / w_.head_size;
    firsts.resize(count, w_.hidden);
    for (size_t sequence = 0; sequence < count; ++sequence) {
      std::copy_n(states.row(sequences_.start(sequence)), w_.hidden, firsts.row(sequence));
    }
    Rows& context = space_.inner;  // holds each query until its context replaces it
    quantize_and_multiply(firsts, layer.projections, context, Epilogue::kStore);
    share(w_.hidden / kPanel, [&](size_t first, size_t end) {
      Scratch& scratch = per_thread<Scratch>();
      Rows &narrow = scratch.slab, &wide = scratch.heads;  // a row for each sequence and head
      narrow.resize(count * heads, kPanel), wide.resize(count * heads, w_.hidden);
      float* floats = scratch.floats.reserve(attention_scratch(w_.longest));
      for (size_t slab = first; slab < end; ++slab) {
        const auto own = [&](size_t row) { return row % heads * w_.head_size; };
        const auto in_context = [&](size_t row) {
          return context.row(row / heads) + slab * kPanel + own(row);
        };
        std::fill_n(narrow.row(0), narrow.count * kPanel, 0.0f);
        for (size_t row = 0; row < narrow.count; ++row)
          std::copy_n(in_context(row), w_.head_size, narrow.row(row) + own(row));
        const Linear &keys = w_.last_keys[slab], &values = w_.last_values[slab];
        quantize(narrow, 0, narrow.count, &keys);
        multiply(narrow, keys, 0, keys.panels(), wide.row(0), wide.width, Epilogue::kStore,
                 values.weights);
        for (size_t row = 0; row < wide.count; ++row) {
          kernels_.attend_once(wide.row(row), states.row(sequences_.start(row / heads)),
                               sequences_.length(row / heads), w_.hidden, floats);
        }
        quantize(wide, 0, wide.count, &values);
        multiply(wide, values, 0, 1, narrow.row(0), kPanel, Epilogue::kStore,
                 values.successor.data());
        for (size_t row = 0; row < narrow.count; ++row)
          std::copy_n(narrow.row(row) + own(row), w_.head_size, in_context(row));
      }
    });
  }

  // All that follows attention, whose context is in `inner`.
  void finish_layer(const Layer& layer, Rows& states, const Linear* next) const {
    Rows& inner = space_.inner;
    quantize_and_multiply(inner, layer.output, states, Epilogue::kAdd);
    normalize(states, layer.attention_norm, &layer.feed_forward.front().up);
    const bool deals_evenly = threads_ > 1 && layer.feed_forward.size() % threads_ == 0;
    deals_evenly ? feed_forward_by_part(layer, states) : feed_forward(layer, states);
    normalize(states, layer.final_norm, next);
  }

  void feed_forward(const Layer& layer, Rows& states) const {
    // The parts add to the states in place, so in float they need their input kept apart.
    const Rows* input = &states;
    if (!layer.feed_forward.front().up.is_int8()) {
      space_.kept.resize(states.count, states.width);
      std::copy_n(states.row(0), states.count * states.width, space_.kept.row(0));
      input = &space_.kept;
    }
    for (const auto& [up, down] : layer.feed_forward) {
      multiply(*input, up, space_.inner, Epilogue::kGelu);
      quantize_and_multiply(space_.inner, down, states, Epilogue::kAdd);
    }
  }

  // The same sums in two steps. A part's activations stay on one core until they are bytes.
  void feed_forward_by_part(const Layer& layer, Rows& states) const {
    const auto& parts = layer.feed_forward;
    if (space_.parts.size() < parts.size()) space_.parts.resize(parts.size());
    share(parts.size(), [&](size_t first, size_t end) {
      for (size_t part = first; part < end; ++part) {
        const auto& [up, down] = parts[part];
        const void* upcoming = part + 1 < end
                                   ? parts[part + 1].up.weights
                                   : parts[0].down.panel(down.panels() * first / parts.size());
        Rows& inner = space_.parts[part];
        inner.resize(states.count, up.outputs);
        multiply(states, up, 0, up.panels(), inner.row(0), inner.width, Epilogue::kGelu, upcoming);
        quantize(inner, 0, inner.count, &down);
      }
    });
    share(w_.hidden / kPanel, [&](size_t first, size_t end) {
      for (size_t part = 0; part < parts.size(); ++part) {
        const Linear& down = parts[part].down;
        const void* upcoming = part + 1 < parts.size() ? parts[part + 1].down.panel(first)
                                                       : down.same_share_of_successor(first);
        multiply(space_.parts[part], down, first, end, states.row(0) + first * kPanel, states.width,
                 Epilogue::kAdd, upcoming);
      }
    });
  }

  void classify(Rows& firsts) const {
    Rows& pooled = space_.inner;
    multiply(firsts, w_.pooler, pooled, Epilogue::kStore);
    for (float& value : std::span(pooled.row(0), pooled.count * pooled.width)) {
      value = w_.pooler_kind == Pooler::kTanh ? 1 - 2 / (1 + std::exp(2 * value))
                                              : std::max(value, 0.0f);
    }
    quantize_and_multiply(pooled, w_.classifier, firsts, Epilogue::kStore);
  }

  static void copy(const Rows& rows, size_t width, float* out) {
    for (size_t row = 0; row < rows.count; ++row)
      std::copy_n(rows.row(row), width, out + row * width);
  }

  const EncoderWeights& w_;
  const Sequences sequences_;
  const int threads_;
  const Kernels& kernels_;
  Workspace& space_;
};

}  // namespace

void run_pass(const EncoderWeights& weights, Sequences sequences, int threads, Output output,
              float* out) {
  Pass(weights, sequences, threads).run(output, out);
}

}  // namespace valent

// The native encoder, and the batching that all backends share.
#include "encoder/encoder.hpp"

#include "bindings/bindings.hpp"
#include "encoder/projection.hpp"
#include "encoder/targets.hpp"

namespace valent {
namespace {

// Looks arrays up by name, checks their types and sizes, and keeps those that are not copied.
class NamedArrays {
 public:
  explicit NamedArrays(const py::dict& arrays) : arrays_(arrays) {}

  bool has(const std::string& name) const { return arrays_.contains(name); }
  py::list kept() const { return kept_; }

  template <class T>
  Array<T> get(const std::string& name, py::ssize_t dimensions) const {
    if (!has(name) || !Array<T>::check_(arrays_[name.c_str()])) throw bad(name);
    const auto array = arrays_[name.c_str()].cast<Array<T>>();
    if (array.ndim() != dimensions) throw bad(name);
    return array;
  }

  template <class T>
  const T* keep(const std::string& name, size_t size, py::ssize_t dimensions = 1) {
    const Array<T> array = get<T>(name, dimensions);
    if (size_t(array.size()) != size) throw bad(name);
    kept_.append(array);
    return array.data();
  }

  Norm norm(const std::string& name, size_t size) {
    return {keep<float>(name + ".gain", size), keep<float>(name + ".bias", size)};
  }

  Linear linear(const std::string& name) {
    const bool int8 = has(name + ".scales");
    const py::array packed = int8 ? py::array(get<int8_t>(name + ".weights", 4))
                                  : py::array(get<float>(name + ".weights", 3));
    if (packed.shape(2) != kPanel || (int8 && packed.shape(3) != 4)) throw bad(name);
    const size_t outputs = packed.shape(0) * kPanel, inputs = packed.shape(1) * (int8 ? 4 : 1);
    return {inputs,
            outputs,
            packed.data(),
            int8 ? keep<float>(name + ".scales", outputs) : nullptr,
            int8 ? keep<int32_t>(name + ".zero_points", outputs) : nullptr,
            keep<float>(name + ".bias", outputs)};
  }

 private:
  static std::invalid_argument bad(const std::string& name) {
    return std::invalid_argument("the array " + name + " is missing or has the wrong shape");
  }

  py::dict arrays_;
  py::list kept_;
};

struct BoundEncoder {
  Encoder encoder;
  py::list arrays;
};

BoundEncoder make_encoder(const py::dict& named, size_t head_size, size_t classes, float epsilon,
                          const std::string& pooler) {
  NamedArrays arrays(named);
  EncoderWeights w{};
  w.head_size = head_size, w.classes = classes, w.epsilon = epsilon;
  w.vocabulary = arrays.get<float>("words", 2).shape(0);
  w.hidden = arrays.get<float>("words", 2).shape(1);
  w.longest = arrays.get<float>("positions", 2).shape(0);
  w.words = arrays.keep<float>("words", w.vocabulary * w.hidden, 2);
  w.positions = arrays.keep<float>("positions", w.longest * w.hidden, 2);
  w.embedding_norm = arrays.norm("embedding_norm", w.hidden);
  const auto numbered = [](const std::string& prefix, size_t number) {
    return prefix + std::to_string(number);
  };
  for (std::string name;
       arrays.has((name = numbered("layer", w.layers.size())) + ".output.bias");) {
    std::vector<FeedForwardPart> parts;
    while (arrays.has(numbered(name + ".up", parts.size()) + ".bias")) {
      parts.push_back({arrays.linear(numbered(name + ".up", parts.size())),
                       arrays.linear(numbered(name + ".down", parts.size()))});
    }
    w.layers.push_back({arrays.linear(name + ".projections"), arrays.linear(name + ".output"),
                        arrays.norm(name + ".attention_norm", w.hidden), parts,
                        arrays.norm(name + ".final_norm", w.hidden)});
  }
  for (size_t slab = 0; slab < w.hidden / kPanel; ++slab) {
    w.last_keys.push_back(arrays.linear(numbered("last_keys", slab)));
    w.last_values.push_back(arrays.linear(numbered("last_values", slab)));
  }
  w.pooler_kind = pooler == "tanh"   ? Pooler::kTanh
                  : pooler == "relu" ? Pooler::kRelu
                                     : Pooler::kNone;
  if (w.pooler_kind != Pooler::kNone)
    w.pooler = arrays.linear("pooler"), w.classifier = arrays.linear("classifier");
  return {Encoder(std::move(w)), arrays.kept()};
}

struct BoundProjection {
  Projection projection;
  py::object arrays;
};

BoundProjection make_projection(const py::dict& named, size_t outputs) {
  NamedArrays arrays(named);
  std::vector<Linear> layers;
  while (arrays.has(std::to_string(layers.size()) + ".bias"))
    layers.push_back(arrays.linear(std::to_string(layers.size())));
  return {{layers, outputs}, named.attr("copy")()};
}

Array<float> project(const BoundProjection& bound, const Array<float>& states) {
  if (states.ndim() != 2 || size_t(states.shape(1)) != bound.projection.inputs())
    throw std::invalid_argument("the head does not match its encoder");
  Array<float> projected({size_t(states.shape(0)), bound.projection.outputs()});
  float* out = projected.mutable_data();
  std::optional<py::gil_scoped_release> released;
  if (states.shape(0) > 16) released.emplace();
  bound.projection.run(states.data(), states.shape(0), out);
  released.reset();
  return projected;
}

Sequences view(const Array<int32_t>& ids, const Array<int64_t>& offsets) {
  const std::span bounds(offsets.data(), offsets.size());
  if (bounds.empty() || bounds.front() < 0 || bounds.back() > ids.size() ||
      !std::ranges::is_sorted(bounds)) {
    throw std::invalid_argument("the offsets do not match the ids");
  }
  return {reinterpret_cast<const uint32_t*>(ids.data()), bounds};
}

Array<float> run(const BoundEncoder& bound, const Array<int32_t>& ids,
                 const Array<int64_t>& offsets, int threads, bool per_token) {
  const Sequences sequences = view(ids, offsets);
  const Output output = per_token ? Output::kPerToken : Output::kPerSequence;
  Array<float> logits(
      {per_token ? sequences.tokens() : sequences.size(), bound.encoder.width(output)});
  float* out = logits.mutable_data();
  {
    const py::gil_scoped_release released;
    bound.encoder.run(sequences, threads, output, out);
  }
  return logits;
}

py::tuple to_arrays(Windows cut) {
  return py::make_tuple(to_array<int32_t>(std::move(cut.sequences.items[0]), cut.sequences.size),
                        to_array<int64_t>(std::move(cut.sequences.offsets), cut.owners.size() + 1),
                        Array<int64_t>(py::ssize_t(cut.owners.size()), cut.owners.data()));
}

py::tuple windows(const Array<int32_t>& ids, const Array<int64_t>& offsets, size_t longest,
                  size_t prefix, size_t suffix) {
  return to_arrays(cut_windows(view(ids, offsets), longest, prefix, suffix));
}

py::tuple target_windows(const Array<int32_t>& ids, const Array<int64_t>& offsets,
                         const Array<int32_t>& target_ids, const Array<int64_t>& target_offsets,
                         std::array<uint32_t, 3> markers) {
  if (offsets.size() != target_offsets.size())
    throw std::invalid_argument("each text needs a target");
  return to_arrays(mark_targets(view(ids, offsets), view(target_ids, target_offsets),
                                {markers[0], markers[1], markers[2]}));
}

py::tuple pool(const Texts& texts, const Array<int64_t>& offsets, const Array<int64_t>& owners,
               const Array<float>& logits, const Head& head) {
  if (offsets.size() != owners.size() + 1 ||
      size_t(logits.size()) != owners.size() * head.classes) {
    throw std::invalid_argument("the model's output does not match its labels");
  }
  const ScoredWindows scored_windows{std::span(offsets.data(), offsets.size()),
                                     std::span(owners.data(), owners.size()), logits.data()};
  return scored(texts, head.classes,
                [&](const Scores& out) { pool_windows(texts.rows, scored_windows, head, out); });
}

py::tuple pack(const Array<int32_t>& ids, const Array<int64_t>& offsets,
               const Array<int64_t>& chosen, size_t tokens, size_t count, size_t longest) {
  const Sequences sequences = view(ids, offsets);
  Array<int32_t> packed{py::ssize_t(tokens)}, positions{py::ssize_t(tokens)},
      starts{py::ssize_t(count + 1)}, token_offsets({count, longest});
  pack_batch(sequences, std::span(chosen.data(), chosen.size()), {tokens, count, longest},
             {packed.mutable_data(), positions.mutable_data(), starts.mutable_data(),
              token_offsets.mutable_data()});
  return py::make_tuple(packed, positions, starts, token_offsets);
}

}  // namespace

void bind_encoder(py::module_& module) {
  py::class_<BoundEncoder>(module, "Encoder").def(py::init(&make_encoder)).def("run", run);
  py::class_<BoundProjection>(module, "Projection")
      .def(py::init(&make_projection))
      .def("run", project);
  module.def("cut_windows", windows);
  module.def("mark_targets", target_windows);
  module.def("pool_windows", pool);
  module.def("pack_batch", pack);
  module.def(
      "fit_bucket", [](const Array<int64_t>& lengths, size_t tokens, size_t count, size_t longest) {
        return fit_bucket(std::span(lengths.data(), lengths.size()), {tokens, count, longest});
      });
}

}  // namespace valent

// Views of Arrow strings, through Arrow's C data interface: any producer works, without pyarrow.
#include <cmath>

#include "bindings/bindings.hpp"

namespace valent {
namespace {

// The layouts that the interface fixes.
struct Schema {
  const char *format, *name, *metadata;
  int64_t flags, child_count;
  Schema **children, *dictionary;
  void (*release)(Schema*);
  void* producer_data;
};

struct Chunk {
  int64_t length, null_count, offset, buffer_count, child_count;
  const void** buffers;
  Chunk **children, *dictionary;
  void (*release)(Chunk*);
  void* producer_data;
};

struct Stream {
  int (*get_schema)(Stream*, Schema*);
  int (*get_next)(Stream*, Chunk*);
  const char* (*get_last_error)(Stream*);
  void (*release)(Stream*);
  void* producer_data;
};

// An empty struct for a producer to fill, released when its capsule goes.
template <class T>
T* owned_by(py::list& owners) {
  T* filled = new T{};
  owners.append(py::capsule(filled, [](void* pointer) {
    const std::unique_ptr<T> owned(static_cast<T*>(pointer));
    if (owned->release) owned->release(owned.get());
  }));
  return filled;
}

template <class T>
const T* items(const Chunk& chunk, int buffer) {
  return static_cast<const T*>(chunk.buffers[buffer]);
}

template <class Offset>
std::string_view string_at(const Chunk& chunk, int64_t at) {
  const Offset* offsets = items<Offset>(chunk, 1) + at;
  return {items<char>(chunk, 2) + offsets[0], size_t(offsets[1] - offsets[0])};
}

std::string_view view_at(const Chunk& chunk, int64_t at) {
  const int32_t* view = items<int32_t>(chunk, 1) + 4 * at;  // size, prefix, buffer, offset
  const char* inside = reinterpret_cast<const char*>(view + 1);
  return {view[0] <= 12 ? inside : items<char>(chunk, 2 + view[2]) + view[3], size_t(view[0])};
}

int64_t index_at(const Chunk& chunk, char format, int64_t at) {
  switch (format | 0x20) {  // an index is never negative, so its sign does not matter
    case 'c':
      return items<uint8_t>(chunk, 1)[at];
    case 's':
      return items<uint16_t>(chunk, 1)[at];
    case 'i':
      return items<uint32_t>(chunk, 1)[at];
    default:
      return items<int64_t>(chunk, 1)[at];
  }
}

Text text_at(const Schema& schema, const Chunk& chunk, int64_t index, size_t row) {
  const int64_t at = chunk.offset + index;
  const char* format = schema.format;
  if (*format == 'n') return {};
  const uint8_t* valid =
      chunk.buffer_count && chunk.null_count ? items<uint8_t>(chunk, 0) : nullptr;
  if (valid && !(valid[at / 8] >> at % 8 & 1)) return {};
  if (schema.dictionary) {
    const int64_t entry = index_at(chunk, *format, at);
    if (entry < 0 || entry >= chunk.dictionary->length)
      throw std::invalid_argument("an Arrow dictionary index is out of range");
    return text_at(*schema.dictionary, *chunk.dictionary, entry, row);
  }
  std::string_view text;
  if (*format == 'u') {
    text = string_at<int32_t>(chunk, at);
  } else if (*format == 'U') {
    text = string_at<int64_t>(chunk, at);
  } else if (format[0] == 'v' && format[1] == 'u') {
    text = view_at(chunk, at);
  } else if ((*format == 'g' && std::isnan(items<double>(chunk, 1)[at])) ||
             (*format == 'f' && std::isnan(items<float>(chunk, 1)[at]))) {
    return {};
  } else if (!std::strcmp(format, "+s")) {
    raise_error("TextTypeError", "expected one column of texts, not a table; select the column");
  } else {
    const bool number = std::strchr("cCsSiIlLefgd", *format);
    raise_error(
        "TextTypeError",
        "row " + std::to_string(row) + " holds " +
            (number ? "a number" : std::string("a value of Arrow format '") + format + "'") +
            ", not text");
  }
  return {text.empty() ? "" : text.data(), checked_size(text.size(), row), Encoding::kUtf8};
}

void append(const Schema& schema, const Chunk& chunk, std::vector<Text>& rows) {
  const size_t first = rows.size();
  rows.resize(first + chunk.length);
  for (int64_t index = 0; index < chunk.length; ++index)
    rows[first + index] = text_at(schema, chunk, index, first + index);
}

}  // namespace

Texts texts_from_arrow(const py::object& source) {
  py::list owners;
  Texts texts{{}, owners};
  if (py::hasattr(source, "__arrow_c_array__")) {
    const auto [schema, chunk] =
        source.attr("__arrow_c_array__")().cast<std::pair<py::capsule, py::capsule>>();
    owners.append(chunk);
    append(*schema.get_pointer<Schema>(), *chunk.get_pointer<Chunk>(), texts.rows);
    return texts;
  }
  const py::capsule capsule = source.attr("__arrow_c_stream__")();
  Stream* stream = capsule.get_pointer<Stream>();
  const auto check = [&](int status) {
    if (!status) return;
    const char* cause = stream->get_last_error(stream);
    throw std::invalid_argument(std::string("the Arrow stream failed: ") +
                                (cause ? cause : std::strerror(status)));
  };
  Schema* schema = owned_by<Schema>(owners);
  check(stream->get_schema(stream, schema));
  for (;;) {
    Chunk* chunk = owned_by<Chunk>(owners);
    check(stream->get_next(stream, chunk));
    if (!chunk->release) return texts;
    append(*schema, *chunk, texts.rows);
  }
}

}  // namespace valent

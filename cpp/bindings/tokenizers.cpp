#include "bindings/bindings.hpp"
#include "text/csv_rows.hpp"
#include "text/utf8.hpp"
#include "text/words.hpp"
#include "wordpiece/wordpiece.hpp"

namespace valent {
namespace {

// (form, kind, start, end) with offsets in characters.
py::list split_words(const py::str& source) {
  const Text text = view_of(source.ptr(), 0);
  Buffer<char> scratch;
  const std::string_view utf8 = text.utf8(scratch);
  size_t bytes = 0, characters = 0;
  const auto character_at = [&](size_t offset) {
    for (; bytes < offset; ++bytes) characters += starts_character(utf8[bytes]);
    return characters;
  };
  WordTokenizer tokenizer;
  py::list tokens;
  for (const Token& token : tokenizer.tokenize(text)) {
    const size_t start = character_at(token.begin);
    tokens.append(
        py::make_tuple(tokenizer.form(token), int(token.kind), start, character_at(token.end)));
  }
  return tokens;
}

WordPiece make_wordpiece(const std::vector<std::string>& tokens, bool lowercase, bool strip_accents,
                         bool split_chinese, bool tidy_social, uint32_t unknown, uint32_t first,
                         uint32_t last, const std::map<std::string, uint32_t>& specials) {
  WordPieceOptions options{
      {lowercase, strip_accents, split_chinese}, tidy_social, unknown, first, last, {}};
  for (const auto& [text, id] : specials) options.specials.push_back({text, id});
  return {tokens, options};
}

py::tuple encode(const WordPiece& tokenizer, const Texts& texts, int threads) {
  Ragged<1> encoded;
  {
    const py::gil_scoped_release released;
    encoded = tokenizer.encode(texts.rows, threads);
  }
  return py::make_tuple(to_array<int32_t>(std::move(encoded.items[0]), encoded.size),
                        to_array<int64_t>(std::move(encoded.offsets), texts.rows.size() + 1));
}

}  // namespace

void bind_tokenizers(py::module_& module) {
  module.def("split_words", split_words);
  module.def(
      "find_whole_rows",
      [](std::string_view data, char delimiter, bool quoted, bool is_last) {
        const auto [end, bad_quote] = find_whole_rows(data, delimiter, quoted, is_last);
        return std::pair(end, bad_quote);
      },
      py::call_guard<py::gil_scoped_release>());
  module.def("count_lines", count_lines, py::call_guard<py::gil_scoped_release>());
  py::class_<WordPiece>(module, "WordPiece")
      .def(py::init(&make_wordpiece), py::arg("tokens"), py::arg("lowercase"),
           py::arg("strip_accents"), py::arg("split_chinese"), py::arg("tidy_social"),
           py::arg("unknown"), py::arg("first"), py::arg("last"), py::arg("specials"))
      .def("encode", encode);
}

}  // namespace valent

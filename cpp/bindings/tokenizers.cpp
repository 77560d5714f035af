#include <unordered_map>

#include "bindings/bindings.hpp"
#include "text/csv_rows.hpp"
#include "text/spans.hpp"
#include "text/words.hpp"
#include "wordpiece/wordpiece.hpp"

namespace valent {
namespace {

// (form, kind, start, end) with offsets in characters.
py::list split_words(const py::str& source) {
  WordTokenizer tokenizer;
  const auto found = tokenizer.tokenize(view_of(source.ptr(), 0));
  CharacterCounter characters(tokenizer.raw());
  py::list tokens;
  for (const Token& token : found) {
    const size_t start = characters.at(token.begin);
    tokens.append(
        py::make_tuple(tokenizer.form(token), int(token.kind), start, characters.at(token.end)));
  }
  return tokens;
}

// How many of the texts hold each word, emoticon and emoji.
py::dict count_words(const Texts& texts, bool elision) {
  struct Count {
    std::string form;
    size_t texts = 0, last_row = 0;
  };
  std::unordered_map<uint64_t, size_t> places;
  std::vector<Count> counts;
  without_gil([&] {
    WordTokenizer tokenizer;
    for (size_t row = 0; row < texts.rows.size(); ++row) {
      if (texts.rows[row].missing()) continue;
      for (const Token& token : tokenizer.tokenize(texts.rows[row], elision)) {
        if (!token.is_word() && token.kind != TokenKind::kEmoji &&
            token.kind != TokenKind::kEmoticon)
          continue;
        const auto [place, is_new] = places.try_emplace(token.hash, counts.size());
        if (is_new) counts.push_back({std::string(tokenizer.form(token))});
        Count& count = counts[place->second];
        count.texts += is_new || count.last_row != row;
        count.last_row = row;
      }
    }
  });
  py::dict found;
  for (const Count& count : counts)
    found[py::bytes(count.form).attr("decode")("utf-8", "replace")] = count.texts;
  return found;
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
  Ragged<1> encoded = without_gil([&] { return tokenizer.encode(texts.rows, threads); });
  return py::make_tuple(to_array<int32_t>(std::move(encoded.items[0]), encoded.size),
                        take_offsets(encoded, texts));
}

}  // namespace

void bind_tokenizers(py::module_& module) {
  module.def("split_words", split_words);
  module.def("count_words", count_words);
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

#include "text/csv_rows.hpp"

namespace valent {

WholeRows find_whole_rows(std::string_view data, char delimiter, bool quoted, bool is_last) {
  constexpr size_t kNone = std::string_view::npos;
  // A last CR may be half of a CRLF.
  if (!is_last && data.ends_with('\r')) data.remove_suffix(1);
  const auto is_break = [](char byte) { return byte == '\n' || byte == '\r'; };
  const auto ends_cell = [&](char byte) { return byte == delimiter || is_break(byte); };
  size_t end = 0;
  for (size_t at = 0;;) {
    size_t open = quoted ? data.find('"', at) : kNone;
    while (open != kNone && open && !ends_cell(data[open - 1])) open = data.find('"', open + 1);
    size_t last = std::min(open, data.size());
    while (last > at && !is_break(data[last - 1])) --last;
    if (last > at) end = last;
    if (open == kNone) return {is_last ? data.size() : end, -1};

    size_t close = data.find('"', open + 1);
    while (close != kNone && close + 1 < data.size() && data[close + 1] == '"')
      close = data.find('"', close + 2);
    if (close == kNone) return {end, is_last ? int64_t(open) : -1};
    at = close + 1;
    if (at < data.size() && !ends_cell(data[at])) return {end, int64_t(open)};
  }
}

size_t count_lines(std::string_view data) {
  if (data.empty()) return 0;
  const char end = data.find('\n') == data.npos ? '\r' : '\n';
  size_t lines = data.back() != '\n' && data.back() != '\r';
  for (size_t at = data.find(end); at != data.npos; at = data.find(end, at + 1)) ++lines;
  return lines;
}

}  // namespace valent

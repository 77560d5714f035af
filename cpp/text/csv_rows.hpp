// Finds where CSV rows end, so that a file can be parsed piece by piece. It also catches the stray
// quotation mark that would make a lenient parser swallow the following rows into one cell.
#pragma once

#include <cstdint>
#include <string_view>

namespace valent {

struct WholeRows {
  size_t end;         // of the last whole row that comes before any bad quote
  int64_t bad_quote;  // where a cell opens that does not close properly, or -1
};

// `data` starts at a row. `is_last` says that nothing follows it.
WholeRows find_whole_rows(std::string_view data, char delimiter, bool quoted, bool is_last);

// A last line without its end counts too. Lines end with CR only where there is no LF at all.
size_t count_lines(std::string_view data);

}  // namespace valent

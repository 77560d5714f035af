// Which writing systems a column is in, so that a model can say when it cannot read it.
#pragma once

#include <map>
#include <string>

#include "text/column.hpp"

namespace valent {

// Of up to `sample` evenly spaced texts, how many open mostly in each script.
std::map<std::string, size_t> count_scripts(Column column, size_t sample);

}  // namespace valent

#include "text/column.hpp"

#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace valent {
namespace {

template <class Unit>
char* to_utf8(const Text& text, char* out) {
  constexpr size_t kStep = 16;
  const auto* units = static_cast<const char*>(text.data);  // NumPy's may be unaligned
  size_t done = 0;
  for (Unit step[kStep]; done + kStep <= text.size; done += kStep) {
    std::memcpy(step, units + done * sizeof(Unit), sizeof step);
    Unit all = 0;
    for (size_t i = 0; i < kStep; ++i) all |= step[i];
    if (all < 0x80) {
      for (size_t i = 0; i < kStep; ++i) out[i] = static_cast<char>(step[i]);
      out += kStep;
    } else {
      for (const Unit unit : step) out = encode_utf8(unit, out);
    }
  }
  for (Unit unit; done < text.size; ++done) {
    std::memcpy(&unit, units + done * sizeof(Unit), sizeof unit);
    out = encode_utf8(unit, out);
  }
  return out;
}

}  // namespace

std::string_view Text::convert(Buffer<char>& scratch) const {
  char* start = scratch.reserve(size_t{4} * size + 1);
  switch (encoding) {
    case Encoding::kLatin1:
      return {start, to_utf8<uint8_t>(*this, start)};
    case Encoding::kUcs2:
      return {start, to_utf8<uint16_t>(*this, start)};
    case Encoding::kUcs4:
      return {start, to_utf8<uint32_t>(*this, start)};
    default:
      return "";
  }
}

bool Text::blank() const {
  if (size && (encoding == Encoding::kUtf8 || encoding == Encoding::kLatin1) &&
      is_alnum(*static_cast<const char*>(data)))
    return false;
  Buffer<char> scratch;
  for (std::string_view rest = utf8(scratch); !rest.empty();) {
    char padded[4] = {};
    const Decoded next = (rest.copy(padded, 4), decode_utf8(padded));
    const CharClass kind = char_info(next.code).kind();
    if (kind != CharClass::kSpace && kind != CharClass::kInvisible) return false;
    rest.remove_prefix(next.size);
  }
  return true;
}

RowRuns::RowRuns(Column column, int threads) : threads_(threads) {
  // About 50 microseconds of work, which is what waking a worker costs.
  constexpr size_t kRunCost = 32 << 10, kRowCost = 16;
  size_t cost = 0;
  for (size_t row = 0; row < column.size(); ++row) {
    if (cost >= kRunCost) bounds_.push_back(row), cost = 0;
    cost += column[row].size + kRowCost;
  }
  bounds_.push_back(column.size());
}

}  // namespace valent

#include "text/column.hpp"

#include <bit>

#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace valent {
namespace {

template <class Unit>
char* to_utf8(const Text& text, char* out) {
  constexpr size_t kStep = 16;
  const auto* units = static_cast<const char*>(text.data);  // NumPy's may be unaligned
  const size_t size = text.size;
  size_t done = 0;
  // A step is narrowed whole, and then what follows its ASCII opening is overwritten.
  for (Unit step[kStep]; done + kStep <= size;) {
    std::memcpy(step, units + done * sizeof(Unit), sizeof step);
    uint8_t narrow[kStep];
    for (size_t i = 0; i < kStep; ++i) narrow[i] = uint8_t(step[i] | (step[i] > 0x7F ? 0x80 : 0));
    std::memcpy(out, narrow, kStep);
    uint64_t wide[2];
    std::memcpy(wide, narrow, kStep);
    for (uint64_t& half : wide) half &= 0x8080808080808080;
    if (!(wide[0] | wide[1])) {
      out += kStep, done += kStep;
      continue;
    }
    size_t at = (wide[0] ? std::countr_zero(wide[0]) : 64 + std::countr_zero(wide[1])) / 8;
    const size_t end =
        kStep - (wide[1] ? std::countl_zero(wide[1]) : 64 + std::countl_zero(wide[0])) / 8;
    for (out += at; at < end; ++at) out = encode_utf8(step[at], out);
    done += end;
  }
  for (Unit unit; done < size; ++done) {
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

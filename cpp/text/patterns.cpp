#include "text/patterns.hpp"

#include <cstring>
#include <string_view>

#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace valent {
namespace {

bool among(char byte, std::string_view set) {
  bool found = false;
  for (const char member : set) found |= byte == member;
  return found;
}

uint32_t match(const char* at, std::string_view literal) {
  return std::memcmp(at, literal.data(), literal.size()) ? 0 : uint32_t(literal.size());
}

bool is_gap(char byte) { return static_cast<uint8_t>(byte) <= ' '; }
bool is_flag_letter(char32_t code) { return code - 0x1F1E6 < 26; }

// :-)  ;P  >:(  :'(
uint32_t match_sideways_face(const char* at) {
  const char* next = at + (*at == '>');
  if (!among(*next++, ":;=")) return 0;
  next += *next == '\'';
  next += among(*next, "-^");
  const char mouth = *next;
  const bool curved = among(mouth, ")(");
  // Code and prose glue the other mouths to a word: "x=d", "a[:]", "ratio:3".
  if (!curved &&
      (!among(mouth, "dpos3/\\|*$@[]") || (is_alnum(at[-1]) && mouth != 'd' && mouth != 'p')))
    return 0;
  if ((*at == '=' && is_alnum(at[-1])) || at[-1] == '[') return 0;
  while (*next == mouth) ++next;
  if (mouth != ')' && is_alnum(*next)) return 0;
  return curved || !among(*next, ":/\\]=-_") ? uint32_t(next - at) : 0;
}

// (:  )-:
uint32_t match_mirrored_face(const char* at) {
  const uint32_t eyes = 1 + (at[1] == '-');
  return is_gap(at[-1]) && among(at[eyes], ":;") && is_gap(at[eyes + 1]) ? eyes + 1 : 0;
}

// ^_^  -__-  >.<
uint32_t match_upright_face(const char* at) {
  uint32_t eye = 1 + (at[1] == '.');
  while (at[eye] == '_') ++eye;
  return (eye > 1 || *at == '^') && at[eye] == (*at == '>' ? '<' : *at) ? eye + 1 : 0;
}

uint32_t match_heart(const char* at) {
  const char* next = at + 1 + (at[1] == '/');
  if (*next != '3') return 0;
  while (*next == '3') ++next;
  const bool is_number =
      is_alnum(*next) || *next == '%' || (among(*next, ".,") && is_digit(next[1]));
  return is_number ? 0 : uint32_t(next - at);
}

}  // namespace

uint32_t match_url(const char* at) {
  const uint32_t scheme = match(at, "http://") + match(at, "https://") + match(at, "www.");
  if (!scheme || is_gap(at[scheme])) return 0;
  uint32_t size = scheme;
  while (!is_gap(at[size]) && !(at[size] & 0x80) && !among(at[size], "\"<>")) ++size;
  while (size > scheme && among(at[size - 1], ".,;:!?)'")) --size;
  return size;
}

uint32_t match_mention(const char* at) {
  if (*at != '@' || is_alnum(at[-1])) return 0;
  uint32_t size = 1;
  while (is_alnum(at[size]) || at[size] == '_') ++size;
  return size > 1 ? size : 0;
}

uint32_t match_emoticon(const char* at) {
  switch (*at) {
    case ':':
    case ';':
    case '=':
      return match_sideways_face(at);
    case '>':
      return at[1] == ':' ? match_sideways_face(at) : match_upright_face(at);
    case '(':
    case ')':
      return match_mirrored_face(at);
    case '^':
    case '-':
      return match_upright_face(at);
    case '<':
      return match_heart(at);
    default:
      return 0;
  }
}

uint32_t match_line_break_tag(const char* at) {
  return match(at, "<br />") + match(at, "<br/>") + match(at, "<br>");
}

uint32_t match_emoji(const char* at) {
  const Decoded first = decode_utf8(at);
  if (char_info(first.code).kind() != CharClass::kEmoji) return 0;
  uint32_t size = first.size;
  for (char32_t previous = first.code;;) {
    const Decoded next = decode_utf8(at + size);
    const CharClass kind = char_info(next.code).kind();
    const bool ends_flag =
        size == first.size && is_flag_letter(previous) && is_flag_letter(next.code);
    const bool joined = previous == 0x200D && kind == CharClass::kEmoji;
    if (kind != CharClass::kInvisible && !joined && !ends_flag) return size;
    size += next.size;
    previous = next.code;
  }
}

}  // namespace valent

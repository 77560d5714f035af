// Spans that hold punctuation and still are one token. Each function takes a position in a
// Scanner's lowered text, and returns the length of the match there, or 0.
#pragma once

#include <cstdint>

namespace valent {

uint32_t match_url(const char* at);
uint32_t match_mention(const char* at);
uint32_t match_emoticon(const char* at);
uint32_t match_line_break_tag(const char* at);

// An emoji with its skin tone and selectors, all that is joined to it, or a flag's two letters.
uint32_t match_emoji(const char* at);

}  // namespace valent

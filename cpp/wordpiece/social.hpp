// Tidies informal text for the bundled encoder. Its weights were trained on exactly this output.
#pragma once

#include "text/scanner.hpp"
#include "wordpiece/vocabulary.hpp"

namespace valent {

// Drops URLs, mentions, line-break tags and skin tones; straightens quotes; sets each emoji apart;
// splits hashtags into words, and shortens stretched words. Letter case changes none of it.
void tidy_social_text(const Scanner& text, const Vocabulary& vocabulary, std::string& out);

}  // namespace valent

#include "encoder/targets.hpp"

namespace valent {
namespace {

using Ids = std::span<const uint32_t>;

// With markers around every token, a window still stays under 512.
constexpr size_t kLongestTarget = 32, kPassage = 112;

Ids body(Sequences sequences, size_t index) {
  return {sequences.ids + sequences.offsets[index] + 1, sequences.length(index) - 2};
}

size_t next_mention(Ids text, Ids target, size_t from) {
  return std::search(text.begin() + from, text.end(), target.begin(), target.end()) - text.begin();
}

}  // namespace

Windows mark_targets(Sequences texts, Sequences targets, const Markers& markers) {
  Windows windows;
  Ragged<1>& out = windows.sequences;
  out.make_room(1);
  out.offsets.reserve(1)[0] = 0;
  for (size_t row = 0; row < texts.size(); ++row) {
    if (texts.length(row) < 2 || targets.length(row) < 3) continue;
    const Ids text = body(texts, row), whole = body(targets, row);
    const Ids target = whole.first(std::min(whole.size(), kLongestTarget));
    const uint32_t first_id = *(text.data() - 1), separator = *(text.data() + text.size());
    const auto add_window = [&](Ids passage) {
      out.make_room(3 * passage.size() + target.size() + 4);
      uint32_t* to = out.items[0].data() + out.size;
      *to++ = first_id, *to++ = markers.task;
      to = std::ranges::copy(target, to).out;
      *to++ = separator;
      for (size_t at = 0; at < passage.size(); at += target.size()) {
        const size_t mention = next_mention(passage, target, at);
        to = std::copy(passage.begin() + at, passage.begin() + mention, to);
        if ((at = mention) == passage.size()) break;
        *to++ = markers.open;
        to = std::ranges::copy(target, to).out;
        *to++ = markers.close;
      }
      *to++ = separator;
      out.size = to - out.items[0].data();
      windows.owners.push_back(int64_t(row));
      const size_t count = windows.owners.size();
      out.offsets.reserve(count + 1, count)[count] = int64_t(out.size);
    };

    size_t mention = next_mention(text, target, 0);
    if (mention == text.size() || text.size() <= kPassage) {
      const size_t count = std::max<size_t>(1, (text.size() + kPassage - 1) / kPassage);
      for (size_t part = 0; part < count; ++part) {
        const size_t first = text.size() * part / count;
        add_window(text.subspan(first, text.size() * (part + 1) / count - first));
      }
      continue;
    }
    while (mention < text.size()) {
      const size_t first =
          std::min(mention - std::min(mention, kPassage / 2), text.size() - kPassage);
      add_window(text.subspan(first, kPassage));
      mention = next_mention(text, target, std::min(mention + kPassage / 2, text.size()));
    }
  }
  return windows;
}

}  // namespace valent

// Sequences for a head that judges a text toward a target. Saved heads depend on this layout.
#pragma once

#include "encoder/batching.hpp"

namespace valent {

struct Markers {
  uint32_t task, open, close;
};

// Each window is [CLS] task target [SEP] text [SEP], with every mention of the target between
// `open` and `close`. A long text gives its passages around the mentions, or without any, all of
// itself. Both inputs are framed by [CLS] and [SEP]; an empty one gives no window.
Windows mark_targets(Sequences texts, Sequences targets, const Markers& markers);

}  // namespace valent

// One pool for the process. Its workers start on first use, and again in a forked child.
#pragma once

#include <cstddef>

namespace valent {

using Task = void (*)(const void* context, size_t index);
void run_on_pool(size_t count, int threads, Task task, const void* context);

// Calls body(0) ... body(count - 1) on up to `threads` threads, the caller's among them, and
// rethrows the first exception. A caller that finds the pool busy does all its work itself.
template <class Body>
void parallel_for(size_t count, int threads, const Body& body) {
  if (count <= 1 || threads <= 1) {
    for (size_t index = 0; index < count; ++index) body(index);
    return;
  }
  run_on_pool(
      count, threads,
      [](const void* context, size_t index) { (*static_cast<const Body*>(context))(index); },
      &body);
}

}  // namespace valent

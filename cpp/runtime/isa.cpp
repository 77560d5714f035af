#include "runtime/isa.hpp"

#include <atomic>
#include <cstdlib>
#include <stdexcept>

namespace valent {
namespace {

std::vector<const Kernels*> supported() {
  std::vector<const Kernels*> sets{&portable::kKernels};
#ifdef VALENT_X86
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return sets;
  sets.push_back(&avx2::kKernels);
  if (__builtin_cpu_supports("avxvnni")) sets.push_back(&avx_vnni::kKernels);
  if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    sets.push_back(&avx512_vnni::kKernels);
  }
#endif
  return sets;
}

std::atomic<const Kernels*> selected{nullptr};

}  // namespace

std::vector<std::string> supported_isas() {
  std::vector<std::string> names;
  for (const Kernels* set : supported()) names.push_back(set->name);
  return names;
}

void select_isa(const std::string& name) {
  std::string names;
  for (const Kernels* set : supported()) {
    if (name == set->name) return selected.store(set);
    names += std::string(" ") + set->name;
  }
  throw std::invalid_argument("VALENT_ISA is '" + name +
                              "', but this processor runs only:" + names);
}

const Kernels& kernels() {
  if (!selected.load(std::memory_order_relaxed)) {
    const char* wanted = std::getenv("VALENT_ISA");
    select_isa(wanted && *wanted ? wanted : supported().back()->name);
  }
  return *selected.load(std::memory_order_relaxed);
}

}  // namespace valent

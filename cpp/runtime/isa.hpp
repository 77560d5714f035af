// The instruction sets that kernels are compiled for, and which one runs.
#pragma once

#include <string>
#include <vector>

#include "kernels/kernels.hpp"

namespace valent {

// What this processor can run, slowest first. "portable" is always there.
std::vector<std::string> supported_isas();

// The fastest supported set, unless VALENT_ISA or select_isa names another.
const Kernels& kernels();
void select_isa(const std::string& name);

}  // namespace valent

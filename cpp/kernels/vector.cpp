// Compiled once for each instruction set, with VALENT_ISA as its name.
#include "kernels/attention.hpp"
#include "kernels/multiply.hpp"
#include "kernels/rows.hpp"
#include "kernels/text.hpp"

#define VALENT_QUOTE(name) #name
#define VALENT_NAME(name) VALENT_QUOTE(name)

namespace valent::VALENT_ISA {

const Kernels kKernels{VALENT_NAME(VALENT_ISA),
                       scan,
                       sort_few,
                       quantize,
                       multiply<true>,
                       multiply<false>,
                       layer_norm,
                       attend<false>,
                       attend<true>,
                       attend_once,
                       peak_int8};

}  // namespace valent::VALENT_ISA

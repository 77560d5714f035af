// Every operation that has a vector form. portable.cpp is the plain reference for all of them;
// vector.cpp is compiled once for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace valent {

// Bit i of each mask describes byte i of a text.
struct ByteMasks {
  char* raw;          // a copy of the text, filled up with spaces
  char* lower;        // the same with ASCII capitals lowered
  uint64_t* word;     // see is_word_byte
  uint64_t* starts;   // the first of a run of word bytes, or any other byte but space, tab and CR
  uint64_t* upper;    // ASCII capitals
  uint64_t* unusual;  // word bytes other than ASCII letters and digits; a letter's third repeat
};

// Letters, digits, all of non-ASCII, and the control characters that BERT deletes.
static constexpr bool is_word_byte(char character) {
  const auto byte = static_cast<uint8_t>(character);
  if (byte < ' ') return byte != '\t' && byte != '\n' && byte != '\r';
  return byte >= 0x7F || uint8_t(byte - '0') < 10 || uint8_t((byte | 0x20) - 'a') < 26;
}

// Blocks of 64 bytes that a scan writes: the text, and at least one of spaces to read ahead in.
static constexpr size_t scanned_blocks(size_t size) { return (size + 63) / 64 + 1; }

constexpr size_t kMostRankSorted = 96;

// Weights are packed in panels of this many outputs, and int8 inputs are rotated in blocks of it.
constexpr size_t kPanel = 64;

enum class Epilogue { kStore, kAdd, kGelu };

// out[rows, panels * kPanel] = epilogue(in[rows, depth] * weights + bias)
struct Product {
  const void* in;  // float, or uint8 from `quantize`
  size_t in_stride;
  const float* in_scales;  // int8 only: one for each row
  // float: [panel][depth][kPanel]. int8: [panel][depth / 4][kPanel][4], in which the two weights
  // of a pair add up to at most 128 in magnitude, so that AVX2's 16-bit sums cannot saturate.
  const void* weights;
  const float* weight_scales;  // int8 only: one for each output
  const int32_t* zero_points;  // int8 only: -128 times the sum of each output's weights
  const float* bias;
  float* out;
  size_t out_stride;
  size_t rows, depth, panels;
  Epilogue epilogue;
  const void* upcoming;  // the panel that this thread will probably need after these
};

// One head over one text. The queries already carry the 1 / sqrt(head_size).
struct Attention {
  const float *queries, *keys, *values;
  size_t stride;
  size_t tokens, head_size;  // head_size is 32 or 64
  float* out;
  size_t out_stride;
  float* scratch;  // attention_scratch(tokens) floats, aligned to 64 bytes
};

static constexpr size_t attention_scratch(size_t tokens) { return (tokens + 32) * 192 + 4096; }

struct Kernels {
  const char* name;
  void (*scan)(const char* text, size_t size, const ByteMasks& out);
  // Sorts at most kMostRankSorted values below 2^24. Both arrays have room for 16 more.
  void (*sort_few)(uint32_t* values, size_t count, uint32_t* sorted);

  // Rotates each block of the row by a Hadamard matrix, which spreads outliers evenly, and rounds
  // it to bytes around 128. Returns the scale. `scratch` holds `size` floats.
  float (*quantize)(const float* row, size_t size, uint8_t* out, float* scratch);
  void (*multiply_int8)(const Product&);
  void (*multiply_float)(const Product&);
  void (*layer_norm)(float* row, size_t size, const float* gain, const float* bias, float epsilon);
  void (*attend_int16)(const Attention&);
  void (*attend_float)(const Attention&);
  // Replaces `query` by the mean of the states, weighted by the softmax of their products with it.
  void (*attend_once)(float* query, const float* states, size_t tokens, size_t size,
                      float* scratch);
  // Runs the widest int8 multiply-add on registers alone, and returns how many it did.
  uint64_t (*peak_int8)(size_t turns);
};

namespace portable {
extern const Kernels kKernels;
}
namespace avx2 {
extern const Kernels kKernels;
}
namespace avx_vnni {
extern const Kernels kKernels;
}
namespace avx512_vnni {
extern const Kernels kKernels;
}

}  // namespace valent

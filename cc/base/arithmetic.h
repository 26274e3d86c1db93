// Rounding of non-negative sizes.

#ifndef TF_OPENCL_CC_BASE_ARITHMETIC_H_
#define TF_OPENCL_CC_BASE_ARITHMETIC_H_

#include <cstdint>

namespace tf_opencl {

constexpr int64_t CeilDiv(int64_t n, int64_t divisor) { return n / divisor + (n % divisor != 0); }

constexpr int64_t RoundUp(int64_t n, int64_t multiple) { return CeilDiv(n, multiple) * multiple; }

constexpr int64_t NextPowerOfTwo(int64_t n) {
  int64_t power = 1;
  while (power < n) power *= 2;
  return power;
}

}  // namespace tf_opencl

#endif  // TF_OPENCL_CC_BASE_ARITHMETIC_H_

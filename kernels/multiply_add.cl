// One instruction on a chip that has it. `fma` would be emulated on the others.
INLINE T FN(multiply_add)(T a, T b, T sum) {
#pragma OPENCL FP_CONTRACT ON
  return a * b + sum;
}

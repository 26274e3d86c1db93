// Opens every program. The compiler defines `idx` and `uidx` first: 32 bits wide, or 64 for a
// kernel with a huge tensor, which also sets WIDE_INDEX.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define INLINE static inline __attribute__((always_inline))

// A file of vendor/ may define this anew.
#define KERNEL_ATTRIBUTES

// The remainder tells the compiler the range.
#define item_id() ((uint)get_local_id(0) % GROUP_SIZE)

// n / divisor. The host has worked out a multiplier and a shift, as GPUs divide slowly.
#if WIDE_INDEX
#define QUOTIENT(n, divisor, multiplier, shift) (idx)((uidx)(n) / (uidx)(divisor))
#else
#define QUOTIENT(n, divisor, multiplier, shift) \
  (idx)((mul_hi((uint)(n), multiplier) + (uint)(n)) >> (shift))
#endif

// The low and the high word.
INLINE uint2 wide_product(uint a, uint b) {
  const ulong product = (ulong)a * b;
  return (uint2)((uint)product, (uint)(product >> 32));
}

// The half types are held as bits, which needs no extension.
INLINE float from_float16(ushort bits) { return vload_half(0, (const __private half*)&bits); }

INLINE ushort to_float16(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (__private half*)&bits);
  return bits;
}

INLINE float from_bfloat16(ushort bits) { return as_float((uint)bits << 16); }

INLINE ushort to_bfloat16(float x) {
  const uint bits = as_uint(x);
  return x != x ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

INLINE float round_float16(float x) { return from_float16(to_float16(x)); }

INLINE float round_bfloat16(float x) { return from_bfloat16(to_bfloat16(x)); }

// The order of keys. KEY is their type in memory and BITS the unsigned type of its size.
// INFINITY_BITS is 0 for an integer type. POSITION can count the keys of a row.

#define SIGN_BIT ((BITS)1 << (8 * sizeof(BITS) - 1))

// An unsigned number that ascends as the keys are to. NaN is the largest, and the zeros are equal.
// The bits of `flip` are inverted, for a signed integer and for a descending order.
INLINE BITS ordered(BITS key, BITS flip) {
#if INFINITY_BITS
  const BITS magnitude = key & (SIGN_BIT - 1);
  key = magnitude > INFINITY_BITS ? (BITS)-1
        : key == magnitude        ? SIGN_BIT + magnitude
                                  : SIGN_BIT - magnitude;
#endif
  return key ^ flip;
}

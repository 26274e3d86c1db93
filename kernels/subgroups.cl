// Exchanges within a subgroup: SUBGROUP_SIZE work-items whose local ids start at a multiple of
// that. All of them must make each call together. The target's file in vendor/ comes first, and
// defines
//
//   uint shuffle_word(uint word, uint mask)
//
// which returns the `word` of the work-item whose local id is the caller's ^ `mask`. Each may pass
// a mask of its own, below SUBGROUP_SIZE. Without subgroups that size is 1, and this file is absent.

#define SUBGROUP_LANE (item_id() % SUBGROUP_SIZE)

INLINE uint2 shuffle_two(uint2 words, uint mask) {
  return (uint2)(shuffle_word(words.x, mask), shuffle_word(words.y, mask));
}
INLINE uint4 shuffle_four(uint4 words, uint mask) {
  return (uint4)(shuffle_two(words.lo, mask), shuffle_two(words.hi, mask));
}

// The same for a value of each type. Not through a union, which Mesa would keep in memory.
#define DEFINE_SHUFFLE(Type, to_type, shuffle_bits, to_bits) \
  INLINE Type shuffle_##Type(Type value, uint mask) {        \
    return to_type(shuffle_bits(to_bits(value), mask));      \
  }
DEFINE_SHUFFLE(char, (char), shuffle_word, (uint))
DEFINE_SHUFFLE(uchar, (uchar), shuffle_word, (uint))
DEFINE_SHUFFLE(short, (short), shuffle_word, (uint))
DEFINE_SHUFFLE(ushort, (ushort), shuffle_word, (uint))
DEFINE_SHUFFLE(int, as_int, shuffle_word, as_uint)
DEFINE_SHUFFLE(uint, as_uint, shuffle_word, as_uint)
DEFINE_SHUFFLE(float, as_float, shuffle_word, as_uint)
DEFINE_SHUFFLE(long, as_long, shuffle_two, as_uint2)
DEFINE_SHUFFLE(ulong, as_ulong, shuffle_two, as_uint2)
DEFINE_SHUFFLE(float2, as_float2, shuffle_two, as_uint2)
#ifdef cl_khr_fp64
DEFINE_SHUFFLE(double, as_double, shuffle_two, as_uint2)
DEFINE_SHUFFLE(double2, as_double2, shuffle_four, as_uint4)
#endif

// That function, for a type that a macro names.
#define SHUFFLE(Type) SHUFFLE_OF(Type)
#define SHUFFLE_OF(name) shuffle_##name

// The mask that reaches the lane `distance` below the caller's. The first lanes wrap around.
#define MASK_BELOW(distance) (SUBGROUP_LANE ^ (SUBGROUP_LANE - (distance)) % SUBGROUP_SIZE)

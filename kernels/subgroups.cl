// Exchanges within a subgroup: SUBGROUP_SIZE work-items whose local ids start at a multiple of
// that. All of them must make each call together. The target's file in vendor/ comes first, and
// defines
//
//   uint shuffle_word(uint word, uint mask)
//
// which returns the `word` of the work-item whose local id is the caller's ^ `mask`. Each may pass
// a mask of its own, below SUBGROUP_SIZE. Without subgroups that size is 1, and this file is absent.

#define SUBGROUP_LANE (item_id() % SUBGROUP_SIZE)

// Defines `Type name(Type value, uint mask)`, which does the same for a value of any size.
#define DEFINE_SHUFFLE(name, Type)                                         \
  INLINE Type name(Type value, uint mask) {                                \
    union {                                                                \
      uint words[(sizeof(Type) + 3) / 4];                                  \
      Type whole;                                                          \
    } both = {{0}};                                                        \
    both.whole = value;                                                    \
    _Pragma("unroll") for (int i = 0; i < (sizeof(Type) + 3) / 4; ++i) {   \
      both.words[i] = shuffle_word(both.words[i], mask);                   \
    }                                                                      \
    return both.whole;                                                     \
  }

// The mask that reaches the lane `distance` below the caller's. The first lanes wrap around.
#define MASK_BELOW(distance) (SUBGROUP_LANE ^ (SUBGROUP_LANE - (distance)) % SUBGROUP_SIZE)

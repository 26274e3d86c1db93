// Stands in for an instruction on a device that lacks it. The instruction's file says where its
// vendor's manual puts each element, apart from how the file itself loads them:
//
//   uint2 row_element(uint row, uint k)        The lane, and the half among that lane's words. All
//   uint2 column_element(uint k, uint column)  lanes must get the same half for their n-th sum.
//   uint row_of_sum(uint sum)                  The row of the caller's sum.
//
// Lanes exchange by shuffles where the device has Intel's subgroups. Elsewhere they write their
// words on a board in local memory, so the whole work-group must make each call together.
//
// Parameters: BLOCK_K, BLOCK_SUMS, BOARD_BYTE, COLUMN_WORDS, ROW_WORDS, WAVE_LANES, WIDEN

#undef KERNEL_ATTRIBUTES
#ifdef cl_intel_subgroups
#define KERNEL_ATTRIBUTES __attribute__((intel_reqd_sub_group_size(WAVE_LANES)))

INLINE void publish(__local uchar* memory, const uint* words, uint count) {}

INLINE uint published(__local uchar* memory, const uint* words, uint owner, uint which) {
  return intel_sub_group_shuffle(words[which], owner);
}
#else
#define KERNEL_ATTRIBUTES

INLINE __local uint* board_of(__local uchar* memory, uint owner) {
  return (__local uint*)(memory + BOARD_BYTE) +
         (wave() * WAVE_LANES + owner) * (ROW_WORDS + COLUMN_WORDS);
}

INLINE void publish(__local uchar* memory, const uint* words, uint count) {
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLLED(i, count) board_of(memory, lane())[i] = words[i];
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE uint published(__local uchar* memory, const uint* words, uint owner, uint which) {
  return board_of(memory, owner)[which];
}
#endif

INLINE float element_at(__local uchar* memory, const uint* words, uint first_word, uint2 place) {
  const uint word = published(memory, words, place.x, first_word + place.y / 2);
  return WIDEN((ushort)(word >> place.y % 2 * 16));
}

INLINE Sums multiply_block(__local uchar* memory, Rows rows, Columns columns, Sums sums) {
  uint words[ROW_WORDS + COLUMN_WORDS];
  UNROLLED(i, ROW_WORDS) words[i] = rows.words[i];
  UNROLLED(i, COLUMN_WORDS) words[ROW_WORDS + i] = columns.words[i];
  publish(memory, words, ROW_WORDS + COLUMN_WORDS);
  EACH_BLOCK(k, BLOCK_K) {
    float factors[BLOCK_SUMS];
    UNROLLED(i, BLOCK_SUMS) factors[i] = element_at(memory, words, 0, row_element(row_of_sum(i), k));
    sums += LOAD_SUMS(0, factors) *
            element_at(memory, words, ROW_WORDS, column_element(k, lane_column()));
  }
  return sums;
}

INLINE uint from_peer(__local uchar* memory, uint word, uint mask) {
  publish(memory, &word, 1);
  return published(memory, &word, lane() ^ mask, 0);
}

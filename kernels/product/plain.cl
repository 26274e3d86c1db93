// One work-item for each element of the result.
const idx item = group * GROUP_SIZE + get_local_id(0);
if (item >= ITEMS) return;
const idx n = item % N, m = item / N % M, batch = item / N / M;
ACCUMULATOR sum = 0;
for (idx k = 0; k < K; ++k) {
  idx a, b;
  const bool has_a = locate_a(SLOT_ARGUMENTS, batch, m, k, 0, &a);
  const bool has_b = locate_b(SLOT_ARGUMENTS, batch, n, k, 0, &b);
  if (has_a && has_b) sum += WIDEN(A[a]) * WIDEN(B[b]);
}
epilogue(SLOT_ARGUMENTS, batch, m, n, sum);

// WIDTH columns of at most HEIGHT rows, which a group works on for many steps. The lanes take
// turns at the rows, and hold theirs in registers if they fit. Else the panel stays where it is.

#include "routines/registers.cl"

#define ROWS ((HEIGHT + GROUP_SIZE - 1) / GROUP_SIZE)
// A lone work-item runs on a CPU, where a copy by rows lets the columns fill a vector.
#define IS_HELD                                         \
  (ROWS * WIDTH * T_BYTES * GROUP_SIZE <= HELD_BYTES && \
   (GROUP_SIZE == 1 || ROWS * WIDTH * T_BYTES <= 256))
#define IN_REGISTERS (IS_HELD && GROUP_SIZE > 1)

// The lane's r-th row.
#define ROW(r) ((idx)(r)*GROUP_SIZE + LANE)
// Loops over the lane's rows in [begin, end).
#if IN_REGISTERS
#define FOR_ROWS(r, begin, end) FOR_EACH(r, 0, ROWS) if (ROW(r) >= (begin) && ROW(r) < (end))
#else
#define FOR_ROWS(r, begin, end) \
  for (idx r = ((begin) + GROUP_SIZE - 1 - LANE) / GROUP_SIZE; ROW(r) < (end); ++r)
#endif
// For the lane that has row `i`, while the others jump ahead. A test for an equal row would become
// an index, and take the panel out of registers.
#define WITH_ROW(r, panel, i) \
  if ((uidx)(i) % GROUP_SIZE == LANE) FOR_ROWS(r, i, min((idx)(i) + 1, (panel)->height))

typedef struct {
  __global T* at;
  long stride;
  idx height;
  int width;  // Further columns read as zeros.
  T held[IS_HELD ? ROWS : 1][WIDTH];
} Panel;

INLINE void load_row(const Panel* panel, idx r, T* row) {
  FOR_EACH(c, 0, WIDTH) {
    const bool is_inside = c < panel->width && ROW(r) < panel->height;
    row[c] = is_inside ? panel->at[c * panel->stride + ROW(r)] : (T)0;
  }
}

INLINE void store_row(const Panel* panel, idx r, const T* row) {
  FOR_EACH(c, 0, WIDTH) if (c < panel->width) panel->at[c * panel->stride + ROW(r)] = row[c];
}

INLINE void open_panel(Panel* panel, __global T* at, long stride, idx height, long columns) {
  panel->at = at;
  panel->stride = stride;
  panel->height = height;
  panel->width = min((long)WIDTH, columns);
#if IN_REGISTERS
  FOR_EACH(r, 0, ROWS) load_row(panel, r, panel->held[r]);
#elif IS_HELD
  FOR_ROWS(r, 0, height) load_row(panel, r, panel->held[r]);
#endif
}

#if IS_HELD
INLINE void get_row(const Panel* panel, idx r, T* row) {
  FOR_EACH(c, 0, WIDTH) row[c] = panel->held[r][c];
}
INLINE void put_row(Panel* panel, idx r, const T* row) {
  FOR_EACH(c, 0, WIDTH) panel->held[r][c] = row[c];
}
INLINE void close_panel(const Panel* panel) {
  FOR_ROWS(r, 0, panel->height) store_row(panel, r, panel->held[r]);
}
#else
#define get_row load_row
#define put_row store_row
#define close_panel(panel)
#endif

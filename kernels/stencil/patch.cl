// What the kernels of a stencil share: a convolution with so few channels in a group that its
// filter fits into registers. A work-item takes LANES neighbouring channels of a patch of the
// output, which is a strip of STRIP columns in a band of rows, and walks down it. Each step takes
// STRIDE_Y rows of the input and ends SPREAD_Y rows of the output, of which LIVE_ROWS are under way.
// Each channel is made from DEPTH of the input's.
//
// A work-group takes WIDTH vectors of channels for one part of the patches, TEAM of these at a
// time. cc/schedule/stencil.h describes the geometry. The compiler writes load_input.
//
// Parameters: BANDS, BAND_ROWS, DEPTH, FIRST_INPUT_COLUMN, FIRST_INPUT_ROW, INPUT_HEIGHT,
//   INPUT_WIDTH, LANES, LIVE_ROWS, OUTPUT_HEIGHT, OVER_BANDS, OVER_SLICES, OVER_STRIPS, OVER_WIDTH,
//   PART_PATCHES, PATCHES, PHASE, SLICES, SPREAD_X, SPREAD_Y, STRIDE_X, STRIDE_Y, STRIP, STRIPS,
//   TAPS_X, TAPS_Y, TEAM, VECTORS, WIDTH

#pragma OPENCL FP_CONTRACT ON

#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)

// Where a tap of a strip's column lies, among the input's columns with gaps between them.
#define SPOT(column, tap) ((column) * STRIDE_X + (tap) + PHASE)
#define INPUT_COLUMNS (SPOT(STRIP - 1, TAPS_X - 1) / SPREAD_X + 1)
// The filter's row between one of a step's input rows and a live row. It may not exist.
#define TAP_ROW(input_row, live_row) ((LIVE_ROWS - 1 - (live_row)) * STRIDE_Y + (input_row))
// The steps that add to a row before the one that ends it.
#define EARLY_STEPS ((LIVE_ROWS - 1) / SPREAD_Y)

typedef float Inputs[STRIDE_Y][INPUT_COLUMNS][DEPTH * LANES];
typedef float Filter[TAPS_Y][TAPS_X][DEPTH * LANES];
typedef float LiveRows[LIVE_ROWS][STRIP * LANES];

typedef struct {
  idx part;
  idx first_vector;  // Of the work-group.
  idx vector;        // A spare work-item shadows one that exists, and has no patches.
  idx first_patch;
  idx end_patch;
  int rank;
  int place;  // In the width.
} Share;

typedef struct {
  idx image;
  idx top;
  idx bottom;
  idx left;
} Patch;

INLINE Share find_share(KERNEL_PARAMETERS, idx group) {
  Share share;
  share.part = OVER_SLICES(group);
  share.first_vector = (group - share.part * SLICES) * WIDTH;
  share.rank = OVER_WIDTH(item_id());
  share.place = item_id() - share.rank * WIDTH;
  share.vector = min(share.first_vector + share.place, VECTORS - 1);
  share.first_patch = share.part * PART_PATCHES + share.rank;
  const bool is_spare = share.rank >= TEAM || share.first_vector + share.place >= VECTORS;
  share.end_patch = is_spare ? 0 : min((share.part + 1) * PART_PATCHES, PATCHES);
  return share;
}

INLINE Patch find_patch(KERNEL_PARAMETERS, idx number) {
  const idx band = OVER_STRIPS(number);
  Patch patch;
  patch.image = OVER_BANDS(band);
  patch.top = (band - patch.image * BANDS) * BAND_ROWS;
  patch.bottom = min(patch.top + BAND_ROWS, OUTPUT_HEIGHT);
  patch.left = (number - band * STRIPS) * STRIP;
  return patch;
}

// Padding is read from the nearest pixel and then dropped. With a guard on the loads instead, those
// of a scale for each channel couldn't leave the loop.
INLINE void load_inputs(KERNEL_PARAMETERS, Patch patch, idx vector, idx step, Inputs* inputs) {
  EACH(row, STRIDE_Y) EACH(column, INPUT_COLUMNS) {
    const idx y = step * STRIDE_Y + FIRST_INPUT_ROW + row;
    const idx x = (idx)((uidx)patch.left / SPREAD_X) * STRIDE_X + FIRST_INPUT_COLUMN + column;
    float values[DEPTH * LANES];
    load_input(KERNEL_ARGUMENTS, patch.image, clamp(y, (idx)0, INPUT_HEIGHT - 1),
               clamp(x, (idx)0, INPUT_WIDTH - 1), vector, values);
    const bool exists = ((uidx)y < (uidx)INPUT_HEIGHT) & ((uidx)x < (uidx)INPUT_WIDTH);
    EACH(i, DEPTH * LANES) (*inputs)[row][column][i] = exists ? values[i] : 0;
  }
}

// Drops the rows that have ended. The new ones are zeros.
INLINE void move_up(LiveRows* rows) {
  EACH(row, LIVE_ROWS) EACH(i, STRIP * LANES) {
    (*rows)[row][i] = row + SPREAD_Y < LIVE_ROWS ? (*rows)[(row + SPREAD_Y) % LIVE_ROWS][i] : 0;
  }
}

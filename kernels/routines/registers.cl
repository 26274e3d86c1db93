// For a routine that fills a work-item's registers. On chips with few, such as Intel's and Mali, it
// should hold less and load less ahead. The compiler defines FAMILY_REGISTERS and FAMILY_LANES for
// a routine that includes this.

#include "vendor/intel_lanes.cl"

#define HAS_FEW_REGISTERS (FAMILY_REGISTERS < 120)

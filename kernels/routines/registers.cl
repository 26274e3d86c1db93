// For a routine that fills a work-item's registers. On chips with few, such as Intel's and Mali, it
// should hold less and load less ahead. For a routine that includes this, the compiler defines
// FAMILY_REGISTERS, FAMILY_LANES and CAN_DOUBLE_REGISTERS.

#include "vendor/intel_lanes.cl"

#define HAS_FEW_REGISTERS (FAMILY_REGISTERS < 120)

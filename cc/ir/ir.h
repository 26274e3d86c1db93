// The functions that ops are written in.

#ifndef TF_OPENCL_CC_IR_IR_H_
#define TF_OPENCL_CC_IR_IR_H_

#include "cc/ir/math.h"
#include "cc/ir/product.h"
#include "cc/ir/reduce.h"
#include "cc/ir/routine.h"
#include "cc/ir/value.h"
#include "cc/ir/views.h"

#endif  // TF_OPENCL_CC_IR_IR_H_

// TensorFlow's definition of the op in cc/ops/user_routine.cc.

#ifndef TF_OPENCL_CC_PLUGIN_USER_ROUTINE_OP_H_
#define TF_OPENCL_CC_PLUGIN_USER_ROUTINE_OP_H_

namespace tf_opencl::plugin {

// Must come before the first use of OpDefinitions().
void DefineUserRoutineOp();

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_USER_ROUTINE_OP_H_

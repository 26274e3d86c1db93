// The forms that the table of families names.

#ifndef TF_OPENCL_CC_TARGET_FORMS_H_
#define TF_OPENCL_CC_TARGET_FORMS_H_

#include "cc/target/form.h"

namespace tf_opencl::compiler {

const Form& CpuForm();
const Form& PortableForm();
// The same, and further tiles that give a work-item fewer registers and less local memory.
const Form& LeanPortableForm();
// Without local memory.
const Form& UnstagedForm();
// NVIDIA's.
const Form& MmaForm();
const Form& WgmmaForm();

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_TARGET_FORMS_H_

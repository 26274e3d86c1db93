// The forms that the table of families names.

#ifndef TF_OPENCL_CC_TARGET_FORMS_H_
#define TF_OPENCL_CC_TARGET_FORMS_H_

#include "cc/target/form.h"

namespace tf_opencl::compiler {

const Form& CpuForm();
const Form& PortableForm();
// NVIDIA's.
const Form& MmaForm();
const Form& WgmmaForm();

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_TARGET_FORMS_H_

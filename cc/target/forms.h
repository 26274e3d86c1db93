// The forms that the table of families names.

#ifndef TF_OPENCL_CC_TARGET_FORMS_H_
#define TF_OPENCL_CC_TARGET_FORMS_H_

#include "cc/target/family.h"

namespace tf_opencl::compiler {

const Form& CpuForm();
const Form& PortableForm();
// The same, and further tiles that give a work-item fewer registers and less local memory.
const Form& LeanPortableForm();
// With the large register file of Intel's Arc and Max.
const Form& RoomyPortableForm();
// Without local memory.
const Form& UnstagedForm();
// NVIDIA's.
const Form& MmaForm();
const Form& WgmmaForm();
// The same units, fed by Hopper's copy engine.
const Form& TmaForm();
// For float64. Its tiles and stores are those of the portable kind.
const Form& Mma64Form();
// AMD's, for RDNA3, RDNA4, CDNA, and chips that have only packed dot products.
const Form& Wmma3Form();
const Form& Wmma4Form();
const Form& MfmaForm();
const Form& Dot2Form();
// Within the 128 registers beyond which GCN loses its second wave.
const Form& LeanDot2Form();
// Intel's, by the size of their subgroups.
const Form& Dpas8Form();
const Form& Dpas16Form();

// How many a work-item of a plain form may take.
int RegistersOf(const Form& form, const Family& family);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_TARGET_FORMS_H_

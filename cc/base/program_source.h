// An OpenCL program, as the compiler writes it and the runtime builds it.

#ifndef TF_OPENCL_CC_BASE_PROGRAM_SOURCE_H_
#define TF_OPENCL_CC_BASE_PROGRAM_SOURCE_H_

#include <string>
#include <vector>

namespace tf_opencl {

// Replaces all occurrences, of which there must be at least one.
struct BinaryEdit {
  std::string from;
  std::string to;
};

struct ProgramSource {
  std::string text;
  std::string entry;  // The name of its one __kernel function.
  // For drivers whose binaries are assembly text, which can ask for more than OpenCL C can. Sources
  // with the same text must have the same edits.
  std::vector<BinaryEdit> binary_edits = {};
};

// No fast-math option belongs here: models rely on infinities and NaN. Some drivers print their
// warnings to the user's terminal.
inline std::string StandardBuildOptions(bool has_exact_division) {
  const std::string options = "-cl-std=CL1.2 -w";
  return has_exact_division ? options + " -cl-fp32-correctly-rounded-divide-sqrt" : options;
}

}  // namespace tf_opencl

#endif  // TF_OPENCL_CC_BASE_PROGRAM_SOURCE_H_

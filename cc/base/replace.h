// Replacing a piece of a string throughout.

#ifndef TF_OPENCL_CC_BASE_REPLACE_H_
#define TF_OPENCL_CC_BASE_REPLACE_H_

#include <string>
#include <string_view>

namespace tf_opencl {

inline std::string ReplaceAll(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != text.npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace tf_opencl

#endif  // TF_OPENCL_CC_BASE_REPLACE_H_

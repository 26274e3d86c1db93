// Building strings from mixed pieces.

#ifndef TF_OPENCL_CC_BASE_STRINGS_H_
#define TF_OPENCL_CC_BASE_STRINGS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace tf_opencl {

void AppendPiece(std::string& out, std::string_view piece);
void AppendPiece(std::string& out, char piece);
void AppendPiece(std::string& out, double piece);
// Appends "[2,3]", as TensorFlow prints a shape.
void AppendPiece(std::string& out, const std::vector<int64_t>& piece);

template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
void AppendPiece(std::string& out, T piece) {
  out += std::to_string(piece);
}

template <typename... Pieces>
void StrAppend(std::string& out, const Pieces&... pieces) {
  (AppendPiece(out, pieces), ...);
}

template <typename... Pieces>
std::string StrCat(const Pieces&... pieces) {
  std::string out;
  StrAppend(out, pieces...);
  return out;
}

std::string StrJoin(const std::vector<std::string>& pieces, std::string_view separator);

std::string Lowercase(std::string text);
// Without the white space at either end.
std::string Trimmed(std::string_view text);

inline bool StartsWith(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

}  // namespace tf_opencl

#endif  // TF_OPENCL_CC_BASE_STRINGS_H_

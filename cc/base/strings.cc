#include "cc/base/strings.h"

#include <charconv>

namespace tf_opencl {

void AppendPiece(std::string& out, std::string_view piece) { out += piece; }

void AppendPiece(std::string& out, char piece) { out += piece; }

void AppendPiece(std::string& out, double piece) {
  // Unlike printf, to_chars ignores the user's locale.
  char digits[32];
  out.append(digits, std::to_chars(digits, digits + sizeof digits, piece).ptr);
}

void AppendPiece(std::string& out, const std::vector<int64_t>& piece) {
  out += '[';
  for (size_t i = 0; i < piece.size(); ++i) StrAppend(out, i ? "," : "", piece[i]);
  out += ']';
}

std::string StrJoin(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string out;
  for (size_t i = 0; i < pieces.size(); ++i) StrAppend(out, i ? separator : "", pieces[i]);
  return out;
}

}  // namespace tf_opencl

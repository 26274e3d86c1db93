#include "cc/base/strings.h"

#include <algorithm>
#include <cctype>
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

std::string Lowercase(std::string text) {
  for (char& letter : text) letter = std::tolower(static_cast<unsigned char>(letter));
  return text;
}

std::string Trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kSpaces) + 1));
}

}  // namespace tf_opencl

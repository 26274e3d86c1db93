// Reading numbers from text, whatever the user's locale.

#ifndef TF_OPENCL_CC_BASE_NUMBERS_H_
#define TF_OPENCL_CC_BASE_NUMBERS_H_

#include <locale.h>

#include <charconv>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace tf_opencl {

// Takes the number that `text` starts with off it.
template <typename T>
std::optional<T> TakeNumber(std::string_view& text) {
  T number{};
  size_t length = 0;
  if constexpr (std::is_floating_point_v<T>) {
    // Before release 20, libc++ has no from_chars for these.
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    const std::string word(text.substr(0, text.find_first_of(" ,")));
    char* end = nullptr;
    number = strtod_l(word.c_str(), &end, plain);
    length = end - word.c_str();
  } else {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc()) length = end - text.data();
  }
  text.remove_prefix(length);
  return length ? std::optional(number) : std::nullopt;
}

}  // namespace tf_opencl

#endif  // TF_OPENCL_CC_BASE_NUMBERS_H_

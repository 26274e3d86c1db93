#include "cc/graph/wire.h"

#include <cstring>

#include "cc/base/error.h"

namespace tf_opencl::graph {
namespace {

constexpr char kMalformed[] = "a protocol buffer is malformed";

std::string_view Take(std::string_view& rest, uint64_t count) {
  Require(count <= rest.size(), kMalformed);
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

uint64_t TakeNumber(std::string_view& rest, Field::Type type) {
  uint64_t value = 0;
  if (type == Field::Type::kFixed32 || type == Field::Type::kFixed64) {
    const std::string_view bytes = Take(rest, type == Field::Type::kFixed32 ? 4 : 8);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }
  Require(type == Field::Type::kVarint, kMalformed);
  for (int shift = 0;; shift += 7) {
    Require(shift < 64, kMalformed);
    const auto byte = static_cast<uint8_t>(Take(rest, 1)[0]);
    value |= uint64_t{byte & 0x7fu} << shift;
    if (byte < 0x80) return value;
  }
}

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes += static_cast<char>(value);
}

}  // namespace

Message::Message(std::string_view rest) {
  while (!rest.empty()) {
    const std::string_view start = rest;
    const uint64_t tag = TakeNumber(rest, Field::Type::kVarint);
    Field field{static_cast<int>(tag >> 3), static_cast<Field::Type>(tag & 7), 0, {}, {}};
    if (field.type == Field::Type::kBytes) {
      field.bytes = Take(rest, TakeNumber(rest, Field::Type::kVarint));
    } else {
      field.value = TakeNumber(rest, field.type);
    }
    field.whole = start.substr(0, start.size() - rest.size());
    fields_.push_back(field);
  }
}

uint64_t Message::Number(int number) const {
  uint64_t value = 0;
  for (const Field& field : fields_) {
    if (field.number == number) value = field.value;
  }
  return value;
}

std::string_view Message::Bytes(int number) const {
  std::string_view bytes;
  for (const Field& field : fields_) {
    if (field.number == number) bytes = field.bytes;
  }
  return bytes;
}

std::vector<std::string_view> Message::Strings(int number) const {
  std::vector<std::string_view> strings;
  for (const Field& field : fields_) {
    if (field.number == number) strings.push_back(field.bytes);
  }
  return strings;
}

std::vector<uint64_t> Message::Numbers(int number, Field::Type type) const {
  std::vector<uint64_t> numbers;
  for (const Field& field : fields_) {
    if (field.number != number) continue;
    if (field.type != Field::Type::kBytes) numbers.push_back(field.value);
    for (std::string_view rest = field.bytes; !rest.empty();)
      numbers.push_back(TakeNumber(rest, type));
  }
  return numbers;
}

std::string NumberField(int number, uint64_t value) { return Varint(number << 3) + Varint(value); }

std::string BytesField(int number, std::string_view bytes) {
  return StrCat(Varint(number << 3 | static_cast<int>(Field::Type::kBytes)), Varint(bytes.size()),
                bytes);
}

}  // namespace tf_opencl::graph

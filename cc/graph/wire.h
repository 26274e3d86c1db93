// Protocol buffers' wire format. Linking the protobuf library would clash with the copy inside
// TensorFlow, and the few messages that are needed here are simple.

#ifndef TF_OPENCL_CC_GRAPH_WIRE_H_
#define TF_OPENCL_CC_GRAPH_WIRE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tf_opencl::graph {

struct Field {
  enum class Type { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

  int number;
  Type type;
  uint64_t value;          // Of a number.
  std::string_view bytes;  // Of a string, a message or a packed list.
  std::string_view whole;  // The field as it was encoded.
};

// A message's fields, which point into it. Throws kInvalidArgument if it is malformed.
class Message {
 public:
  explicit Message(std::string_view bytes);

  const std::vector<Field>& fields() const { return fields_; }
  // These take the last occurrence, and give zero or nothing for none.
  uint64_t Number(int number) const;
  std::string_view Bytes(int number) const;
  std::vector<std::string_view> Strings(int number) const;
  // A repeated number, packed or not, whose elements are encoded as `type`.
  std::vector<uint64_t> Numbers(int number, Field::Type type = Field::Type::kVarint) const;

 private:
  std::vector<Field> fields_;
};

std::string NumberField(int number, uint64_t value);
std::string BytesField(int number, std::string_view bytes);

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_WIRE_H_

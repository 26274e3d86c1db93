#include "cc/graph/attribute.h"

#include <cstring>

#include "cc/base/error.h"
#include "cc/graph/wire.h"

namespace tf_opencl::graph {
namespace {

using ir::DType;

// The numbers of AttrValue's fields, which its ListValue shares.
enum AttrField { kList = 1, kString, kInt, kFloat, kBool, kType, kShape, kTensor };
enum TensorField { kTensorType = 1, kTensorShape = 2, kContent = 4, kStrings = 8 };

double FloatOf(uint64_t bits) {
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

std::optional<ir::Dims> ParseShape(std::string_view bytes) {
  constexpr int kDim = 2, kUnknownRank = 3, kSize = 1;
  const Message shape(bytes);
  if (shape.Number(kUnknownRank)) return std::nullopt;
  ir::Dims dims;
  for (std::string_view dim : shape.Strings(kDim)) dims.push_back(Message(dim).Number(kSize));
  return dims;
}

// The field of TensorProto that lists elements of this type.
int ListField(DType dtype) {
  constexpr std::pair<DType, int> kFields[] = {{DType::kFloat32, 5},   {DType::kFloat64, 6},
                                               {DType::kComplex64, 9}, {DType::kInt64, 10},
                                               {DType::kBool, 11},     {DType::kComplex128, 12},
                                               {DType::kFloat16, 13},  {DType::kBfloat16, 13},
                                               {DType::kUint32, 16},   {DType::kUint64, 17}};
  for (const auto& [type, field] : kFields) {
    if (type == dtype) return field;
  }
  return 7;
}

std::string ListedElements(const Message& tensor, DType dtype) {
  const DType part = ir::RealType(dtype);
  const Field::Type encoding = part == DType::kFloat32   ? Field::Type::kFixed32
                               : part == DType::kFloat64 ? Field::Type::kFixed64
                                                         : Field::Type::kVarint;
  std::string bytes;
  for (uint64_t bits : tensor.Numbers(ListField(dtype), encoding)) {
    bytes.append(reinterpret_cast<const char*>(&bits), ir::SizeOf(part));
  }
  return bytes;
}

}  // namespace

Attribute Attribute::OfString(std::string_view text) {
  return Attribute(BytesField(kString, text));
}

Attribute Attribute::OfInt(int64_t value) { return Attribute(NumberField(kInt, value)); }

Attribute Attribute::OfType(DType dtype) {
  return Attribute(NumberField(kType, static_cast<int>(dtype)));
}

Attribute Attribute::OfTypes(const std::vector<DType>& dtypes) {
  std::string list;
  for (DType dtype : dtypes) list += NumberField(kType, static_cast<int>(dtype));
  return Attribute(BytesField(kList, list));
}

std::string Attribute::String() const { return std::string(Message(encoded_).Bytes(kString)); }

int64_t Attribute::Int() const { return Message(encoded_).Number(kInt); }

double Attribute::Float() const { return FloatOf(Message(encoded_).Number(kFloat)); }

bool Attribute::Bool() const { return Message(encoded_).Number(kBool); }

DType Attribute::Type() const { return static_cast<DType>(Message(encoded_).Number(kType)); }

ir::Dims Attribute::Ints() const {
  const auto numbers = Message(Message(encoded_).Bytes(kList)).Numbers(kInt);
  return ir::Dims(numbers.begin(), numbers.end());
}

std::vector<std::string> Attribute::Strings() const {
  const auto strings = Message(Message(encoded_).Bytes(kList)).Strings(kString);
  return {strings.begin(), strings.end()};
}

std::vector<double> Attribute::Floats() const {
  std::vector<double> floats;
  for (uint64_t bits :
       Message(Message(encoded_).Bytes(kList)).Numbers(kFloat, Field::Type::kFixed32)) {
    floats.push_back(FloatOf(bits));
  }
  return floats;
}

std::vector<DType> Attribute::Types() const {
  std::vector<DType> types;
  for (uint64_t type : Message(Message(encoded_).Bytes(kList)).Numbers(kType)) {
    types.push_back(static_cast<DType>(type));
  }
  return types;
}

std::optional<ir::Dims> Attribute::Shape() const {
  return ParseShape(Message(encoded_).Bytes(kShape));
}

std::vector<std::optional<ir::Dims>> Attribute::Shapes() const {
  std::vector<std::optional<ir::Dims>> shapes;
  for (std::string_view shape : Message(Message(encoded_).Bytes(kList)).Strings(kShape)) {
    shapes.push_back(ParseShape(shape));
  }
  return shapes;
}

HostTensor Attribute::Tensor() const {
  const Message tensor(Message(encoded_).Bytes(kTensor));
  const auto dtype = static_cast<DType>(tensor.Number(kTensorType));
  const std::optional<ir::Dims> shape = ParseShape(tensor.Bytes(kTensorShape));
  Require(shape && ir::IsNumeric(dtype), "a constant must have a shape and a numeric type");
  const size_t width = ir::SizeOf(dtype), total = ir::NumElements(*shape) * width;
  std::string bytes(tensor.Bytes(kContent));
  if (bytes.empty()) bytes = ListedElements(tensor, dtype);
  if (bytes.empty()) bytes.assign(width, '\0');
  Require(bytes.size() % width == 0 && (bytes.size() <= total || bytes.size() == width),
          "a constant's elements don't fit its shape ", *shape);
  // A list that ends early repeats its last element.
  const std::string last = bytes.substr(bytes.size() - width);
  while (bytes.size() > width && bytes.size() < total) bytes += last;
  return {dtype, *shape, std::move(bytes)};
}

std::vector<std::string> Attribute::TensorStrings() const {
  const auto strings = Message(Message(encoded_).Bytes(kTensor)).Strings(kStrings);
  return {strings.begin(), strings.end()};
}

}  // namespace tf_opencl::graph

// TensorFlow's AttrValue message.

#ifndef TF_OPENCL_CC_GRAPH_ATTRIBUTE_H_
#define TF_OPENCL_CC_GRAPH_ATTRIBUTE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/ir/dtype.h"
#include "cc/ir/shape.h"

namespace tf_opencl::graph {

struct HostTensor {
  ir::DType dtype;
  ir::Dims shape;
  std::string bytes;  // All elements, or one that stands for all of them.
};

class Attribute {
 public:
  Attribute() = default;
  explicit Attribute(std::string_view encoded) : encoded_(encoded) {}
  static Attribute OfString(std::string_view text);
  static Attribute OfInt(int64_t value);
  static Attribute OfType(ir::DType dtype);
  static Attribute OfTypes(const std::vector<ir::DType>& dtypes);

  const std::string& encoded() const { return encoded_; }
  std::string String() const;
  int64_t Int() const;
  double Float() const;
  bool Bool() const;
  ir::DType Type() const;
  ir::Dims Ints() const;
  std::vector<std::string> Strings() const;
  std::vector<double> Floats() const;
  std::vector<ir::DType> Types() const;
  // Unknown sizes are -1, and an unknown rank gives nothing.
  std::optional<ir::Dims> Shape() const;
  std::vector<std::optional<ir::Dims>> Shapes() const;
  // For a tensor of a numeric type.
  HostTensor Tensor() const;
  // For a tensor of strings.
  std::vector<std::string> TensorStrings() const;

 private:
  std::string encoded_;
};

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_ATTRIBUTE_H_

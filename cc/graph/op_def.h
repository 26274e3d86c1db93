// TensorFlow's definitions of ops: their arguments and attributes.

#ifndef TF_OPENCL_CC_GRAPH_OP_DEF_H_
#define TF_OPENCL_CC_GRAPH_OP_DEF_H_

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cc/graph/node_def.h"

namespace tf_opencl::graph {

struct OpDef {
  struct Argument {
    // The type of each tensor that the argument stands for in `node`.
    std::vector<ir::DType> TypesIn(const NodeDef& node) const;

    std::string name;
    ir::DType fixed_type;
    std::string type_attribute;
    std::string count_attribute;
    std::string type_list_attribute;
    bool is_reference;
  };

  void FillDefaults(NodeDef& node) const;

  std::vector<Argument> inputs;
  std::vector<Argument> outputs;
  std::map<std::string, Attribute> defaults;
  // What each attribute that holds one type allows. Empty allows all.
  std::map<std::string, std::vector<ir::DType>> type_attributes;
};

class OpDefs {
 public:
  // Takes an OpList message.
  explicit OpDefs(std::string_view bytes);

  // Null for an unknown op, such as the call of a function.
  const OpDef* Find(const std::string& op) const;

 private:
  std::unordered_map<std::string, OpDef> by_name_;
};

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_OP_DEF_H_

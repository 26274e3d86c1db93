// TensorFlow's NodeDef and GraphDef messages.

#ifndef TF_OPENCL_CC_GRAPH_NODE_DEF_H_
#define TF_OPENCL_CC_GRAPH_NODE_DEF_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cc/graph/attribute.h"

namespace tf_opencl::graph {

// An entry of a node's inputs: "name", "name:1" or "^name".
struct Edge {
  static constexpr int kControl = -1;

  static Edge Parse(std::string_view text);
  std::string Text() const;
  bool is_control() const { return output == kControl; }

  std::string node;
  int output = 0;
};

struct NodeDef {
  static NodeDef Parse(std::string_view bytes);
  std::string Encode() const;

  // Null if the node lacks it.
  const Attribute* Find(const std::string& attribute) const;
  // Throws if the node lacks it.
  const Attribute& Get(const std::string& attribute) const;

  std::string name;
  std::string op;
  std::string device;
  std::vector<Edge> inputs;  // Control edges last.
  std::map<std::string, Attribute> attributes;
  std::string other_fields;  // Passed on as they are.
};

struct GraphDef {
  static GraphDef Parse(std::string_view bytes);
  std::string Encode() const;

  std::vector<NodeDef> nodes;
  std::string other_fields;
};

}  // namespace tf_opencl::graph

#endif  // TF_OPENCL_CC_GRAPH_NODE_DEF_H_

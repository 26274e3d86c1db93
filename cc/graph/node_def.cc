#include "cc/graph/node_def.h"

#include <charconv>

#include "cc/base/error.h"
#include "cc/graph/wire.h"

namespace tf_opencl::graph {
namespace {

enum NodeField { kName = 1, kOp, kInput, kDevice, kAttribute };
enum MapEntryField { kKey = 1, kValue };
constexpr int kGraphNode = 1;

}  // namespace

Edge Edge::Parse(std::string_view text) {
  if (StartsWith(text, "^")) return {std::string(text.substr(1)), kControl};
  const size_t colon = text.rfind(':');
  Edge edge{std::string(text.substr(0, colon))};
  if (colon == std::string_view::npos) return edge;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, edge.output);
  Require(stop == end && error == std::errc() && edge.output >= 0, "'", text, "' names no tensor");
  return edge;
}

std::string Edge::Text() const {
  return is_control() ? "^" + node : output ? StrCat(node, ":", output) : node;
}

NodeDef NodeDef::Parse(std::string_view bytes) {
  NodeDef node;
  const Message message(bytes);
  for (const Field& field : message.fields()) {
    if (field.number == kName) {
      node.name = field.bytes;
    } else if (field.number == kOp) {
      node.op = field.bytes;
    } else if (field.number == kInput) {
      node.inputs.push_back(Edge::Parse(field.bytes));
    } else if (field.number == kDevice) {
      node.device = field.bytes;
    } else if (field.number == kAttribute) {
      const Message entry(field.bytes);
      node.attributes[std::string(entry.Bytes(kKey))] = Attribute(entry.Bytes(kValue));
    } else {
      node.other_fields += field.whole;
    }
  }
  return node;
}

std::string NodeDef::Encode() const {
  std::string bytes = BytesField(kName, name) + BytesField(kOp, op);
  for (const Edge& input : inputs) bytes += BytesField(kInput, input.Text());
  if (!device.empty()) bytes += BytesField(kDevice, device);
  for (const auto& [key, value] : attributes) {
    bytes += BytesField(kAttribute, BytesField(kKey, key) + BytesField(kValue, value.encoded()));
  }
  return bytes + other_fields;
}

const Attribute* NodeDef::Find(const std::string& attribute) const {
  const auto entry = attributes.find(attribute);
  return entry == attributes.end() ? nullptr : &entry->second;
}

const Attribute& NodeDef::Get(const std::string& attribute) const {
  const Attribute* found = Find(attribute);
  Require(found != nullptr, "the op ", op, " has no attribute '", attribute, "'");
  return *found;
}

GraphDef GraphDef::Parse(std::string_view bytes) {
  GraphDef graph;
  const Message message(bytes);
  for (const Field& field : message.fields()) {
    if (field.number == kGraphNode) {
      graph.nodes.push_back(NodeDef::Parse(field.bytes));
    } else {
      graph.other_fields += field.whole;
    }
  }
  return graph;
}

std::string GraphDef::Encode() const {
  std::string bytes;
  for (const NodeDef& node : nodes) bytes += BytesField(kGraphNode, node.Encode());
  return bytes + other_fields;
}

}  // namespace tf_opencl::graph

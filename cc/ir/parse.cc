#include <algorithm>
#include <cctype>
#include <unordered_map>
#include <utility>

#include "cc/base/error.h"
#include "cc/base/numbers.h"
#include "cc/ir/element.h"
#include "cc/ir/fields.h"
#include "cc/ir/graph.h"
#include "cc/ir/text.h"

namespace tf_opencl::ir {
namespace {

class Parser {
 public:
  void ReadLine(std::string_view line) {
    rest_ = line_ = line;
    if (AtEnd()) return;
    if (Take("output")) {
      Read(computation_.outputs.emplace_back());
    } else if (Take("update")) {
      Computation::Update& update = computation_.updates.emplace_back();
      Read(update.variable);
      Read(update.value);
    } else {
      ReadNode();
    }
    Check(AtEnd(), "the end of the line");
  }

  const Computation& computation() const { return computation_; }

 private:
  void Check(bool condition, std::string_view expected) const {
    Require(condition, "expected ", expected, " before '", rest_, "' in '", line_, "'");
  }

  bool Sees(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    return StartsWith(rest_, token);
  }
  bool AtEnd() { return Sees("#") || rest_.empty(); }
  bool Take(std::string_view token) {
    const bool is_there = Sees(token);
    if (is_there) rest_.remove_prefix(token.size());
    return is_there;
  }
  void Expect(std::string_view token) { Check(Take(token), token); }

  std::string_view Word() {
    Sees("");
    size_t size = 0;
    while (size < rest_.size() && (std::isalnum(rest_[size] & 0xff) || rest_[size] == '_')) ++size;
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  template <typename ReadItem>
  void ReadList(std::string_view open, std::string_view close, const ReadItem& read_item) {
    Expect(open);
    for (bool is_first = true; !Take(close); is_first = false) {
      if (!is_first) Expect(",");
      read_item();
    }
  }

  void ReadNode() {
    Expect("%");
    const std::string name(Word());
    Expect("=");
    const std::string_view kind = Word();
    Node node{};
    Read(node.dtype);
    Expect("[");
    Read(node.size);
    Expect("]");
    while (Sees("%")) Read(node.operands.emplace_back());
    ReadDetail(kind, node);

    Graph& graph = Graph::Current();
    if (Take("# ")) {
      if (op_ != rest_) graph.BeginOp(op_ = rest_);
      rest_ = {};
    } else if (!op_.empty()) {
      graph.BeginOp(op_ = "");
    }
    nodes_[name] = graph.Add(std::move(node));
  }

  template <size_t kIndex = 0>
  void ReadDetail(std::string_view kind, Node& node) {
    if constexpr (kIndex == std::variant_size_v<Node::Detail>) {
      Check(false, "a kind of node");
    } else {
      using Detail = std::variant_alternative_t<kIndex, Node::Detail>;
      if (kind != Fields<Detail>::kName) return ReadDetail<kIndex + 1>(kind, node);
      Detail& detail = node.detail.emplace<kIndex>();
      if constexpr (std::is_same_v<Detail, ConstantNode>) detail.bytes = ReadElements(node);
      while (!AtEnd()) {
        const std::string_view name = Word();
        std::string_view names = Fields<Detail>::kFields;
        bool is_known = false;
        ForEachField(detail, [&](auto& field) {
          if (TakeName(names) != name) return;
          is_known = true;
          if constexpr (std::is_same_v<decltype(field), bool&>) {
            field = true;
          } else {
            Expect("=");
            Read(field);
          }
        });
        Check(is_known, "the name of a field");
      }
    }
  }

  std::string ReadElements(const Node& node) {
    const DType part = RealType(node.dtype);
    std::string bytes;
    ReadList("{", "}", [&] {
      bytes +=
          IsFloat(part) ? EncodeFloat(Number<double>(), part) : EncodeInt(Number<int64_t>(), part);
    });
    bytes.resize(node.bytes());
    return bytes;
  }

  template <typename T>
  T Number() {
    const std::optional<T> number = TakeNumber<T>(rest_);
    Check(number.has_value(), "a number");
    return *number;
  }

  template <typename T>
  void Read(T& value) {
    if constexpr (std::is_class_v<T>) {
      std::string_view before = "(";
      ForEachField(value, [&](auto& field) {
        Expect(std::exchange(before, ","));
        Read(field);
      });
      Expect(")");
    } else if constexpr (std::is_enum_v<T>) {
      const std::string_view word = Word();
      std::string_view names = NamesOf(value);
      int number = 0;
      for (; TakeName(names) != word; ++number) Check(!names.empty(), NamesOf(value));
      value = static_cast<T>(number);
    } else {
      value = Number<T>();
    }
  }
  template <typename T>
  void Read(std::vector<T>& items) {
    ReadList("[", "]", [&] { Read(items.emplace_back()); });
  }
  void Read(std::map<std::string, std::string>& entries) {
    ReadList("[", "]", [&] {
      std::string name;
      Read(name);
      Expect(":");
      Read(entries[name]);
    });
  }
  void Read(std::string& text) {
    Expect("\"");
    size_t i = 0;
    for (; i < rest_.size() && rest_[i] != '"'; ++i) {
      const bool is_escaped = rest_[i] == '\\' && i + 1 < rest_.size();
      i += is_escaped;
      text += is_escaped && rest_[i] == 'n' ? '\n' : rest_[i];
    }
    rest_.remove_prefix(i);
    Expect("\"");
  }
  void Read(bool& value) { value = Word() == "true"; }
  void Read(DType& dtype) {
    const auto named = DTypeNamed(std::string(Word()));
    Check(named.has_value(), "a type");
    dtype = *named;
  }
  void Read(const Node*& node) {
    Expect("%");
    const auto found = nodes_.find(std::string(Word()));
    Check(found != nodes_.end(), "an earlier node");
    node = found->second;
  }
  void Read(Value& value) {
    const Node* node;
    Dims shape;
    Read(node);
    Read(shape);
    value = {node, shape};
  }
  void Read(std::shared_ptr<const List>&) { Check(false, "anything but a list"); }

  std::string_view line_, rest_;
  std::string op_;
  std::unordered_map<std::string, const Node*> nodes_;
  Computation computation_;
};

}  // namespace

Computation Parse(std::string_view text) {
  Parser parser;
  for (size_t begin = 0, end; begin < text.size(); begin = end + 1) {
    end = std::min(text.find('\n', begin), text.size());
    parser.ReadLine(text.substr(begin, end - begin));
  }
  return parser.computation();
}

}  // namespace tf_opencl::ir

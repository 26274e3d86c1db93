// Writes the straight-line code that computes elements of nodes.

#ifndef TF_OPENCL_CC_CODEGEN_EXPRESSION_WRITER_H_
#define TF_OPENCL_CC_CODEGEN_EXPRESSION_WRITER_H_

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cc/codegen/kernel_writer.h"
#include "cc/schedule/index.h"

namespace tf_opencl::compiler {

// Each method returns a name or a literal, and writes the statements that it needs. Nothing is
// computed twice within a block. Code has no branches: where padding makes an element
// meaningless, a guard stops its loads and a select drops its value.
//
// A work-item computes `lanes` neighbouring elements by asking for each in turn. Their loads
// merge into vectors wherever the indices prove that they can.
class ExpressionWriter {
 public:
  ExpressionWriter(KernelWriter& kernel, int lanes) : kernel_(kernel), lanes_(lanes) {}

  IndexSpace& space() { return space_; }
  // What has been written. All bodies must have been closed.
  Statements Take() { return std::move(blocks_.back().statement.body); }

  void Add(Statement statement);
  // What follows goes into the body of an If, a Loop or a Function, until Close.
  void Open(Statement statement) { blocks_.push_back({std::move(statement)}); }
  void Close();
  // Puts a statement ahead of the innermost open body.
  void Hoist(Statement statement);
  // Defines a constant, unless an open block has the same one. Returns its name.
  std::string Let(const Type& type, const std::string& code);
  std::string NewName();

  // `guard` is empty, or names a condition outside of which `index` may be out of range.
  std::string Element(const ir::Node* node, const Index& index, const std::string& guard = "");
  // Supplies an element that the caller computes, such as that of a reduction.
  void Define(const ir::Node* node, const Index& index, const std::string& name);
  // The same where the work-item can mean no other element of the node.
  void DefineOnly(const ir::Node* node, const std::string& name) { only_[node] = name; }
  // The same for whichever element is asked for from now on.
  using Supplier = std::function<std::string(const Index& index, const std::string& guard)>;
  void Supply(const ir::Node* node, Supplier supplier) { suppliers_[node] = std::move(supplier); }
  // Writes `count` elements of each node from `index` on, where `index` is a multiple of `count`.
  // All loads come first, so a node may live in memory that it is computed from.
  void Store(const ir::Nodes& nodes, const Index& index, int count, const std::string& guard = "");

  // From now on each load is as wide as its index allows, up to `lanes`, and narrow types are
  // loaded as whole words. Drivers take vectors of bytes apart.
  void LoadWords() { loads_words_ = true; }

  // From now on each load goes through `loader`, which names its value; null ends that. Meanwhile
  // nothing is taken from an enclosing body, so the same requests make the same loads anywhere.
  using Loader = std::function<std::string(const Type& type, const std::string& load)>;
  void DivertLoads(Loader loader) { loader_ = std::move(loader); }

  std::string Spell(const Index& index);
  // `guard` and the position's bounds. Empty if that always holds.
  std::string Guard(const Position& position, const std::string& guard);

 private:
  struct Block {
    Statement statement;
    std::unordered_map<std::string, std::string> computed = {};
  };

  template <typename Make>
  std::string Memoize(const std::string& key, Make make);
  std::string SpellAtom(int id);
  std::string SpellBound(const Bound& bound);
  std::string Both(const std::string& a, const std::string& b);

  std::string Compute(const ir::Node* node, const Index& index, const std::string& guard);
  bool TravelsAsWords(const ir::Node* node, int width) const;
  std::string Load(const ir::Node* node, const Index& index, const std::string& guard);
  // One of the `width` elements that lie at `offset` from `pointer`, and are like those of `node`.
  std::string LoadLane(const ir::Node* node, const std::string& pointer, const std::string& offset,
                       int width, int lane, const std::string& guard);
  std::string Within(const ir::Node* node, const Position& position, const std::string& guard,
                     const std::string& otherwise);
  std::string Concat(const ir::Node* node, const Index& index, const std::string& guard);
  // Each piece of a concatenation, and where `index` lies in it.
  std::vector<std::pair<const ir::Node*, Position>> Pieces(const ir::Node* node,
                                                           const Index& index);
  // The widest vector that lies in one piece wherever it starts. Zero unless all are in memory.
  int WidthOfStoredPieces(const ir::Node* node) const;
  std::string AddressInPieces(const ir::Node* node, const Index& index);
  std::string Gather(const ir::Node* node, const Index& index, const std::string& guard);
  // Where `node` fills some elements of the tensor whose memory it takes: whether any of these is
  // among them. Otherwise empty.
  std::string Changes(const ir::Node* node, const Index& index, int count,
                      const std::string& guard);
  int VectorWidth(const ir::Node* node, int count) const;

  KernelWriter& kernel_;
  const int lanes_;
  bool loads_words_ = false;
  Loader loader_;
  IndexSpace space_;
  int names_ = 0;
  std::unordered_map<const ir::Node*, std::string> only_;
  std::unordered_map<const ir::Node*, Supplier> suppliers_;
  std::vector<Block> blocks_ = {{If{}}};  // Those that are open, outermost first.
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_EXPRESSION_WRITER_H_

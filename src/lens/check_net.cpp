#include <algorithm>
#include <utility>

#include <cofacet/core/errors.hpp>
#include <cofacet/lens/plan.hpp>

#include "lens/op_table.hpp"
#include "lens/shapes.hpp"

namespace cofacet::nn {
namespace detail {
namespace {

bool is_open(const ValueShape& shape) { return shape.rows < 0 || shape.cols < 0; }

/// Finds the shapes. A parameter's open sizes pass through entrywise maps until a use settles them.
class ShapeFinder {
 public:
  ShapeFinder(const Net& net, const Feed& feed, const Weights& weights)
      : net_(net), feed_(feed), weights_(weights), shapes_(net.nodes().size()) {}

  std::vector<ValueShape> find(const std::vector<bool>& needed) && {
    for (const bool last : {false, true}) {
      for (Index i = 0; i < std::ssize(shapes_); ++i) {
        if (!needed[i]) continue;
        if (!is_leaf(node(i).op)) {
          visit(i);
        } else if (!last) {
          shapes_[i] = leaf_shape(i);
        } else if (node(i).op == Op::parameter) {
          close(i);
        }
      }
    }
    return std::move(shapes_);
  }

 private:
  [[nodiscard]] const NetNode& node(Index i) const { return net_.nodes()[i]; }

  [[nodiscard]] ValueShape leaf_shape(Index i) const {
    const NetNode& leaf = node(i);
    if (leaf.op == Op::parameter) {
      return {static_cast<Index>(leaf.attributes[0]), static_cast<Index>(leaf.attributes[1])};
    }
    const auto fed = feed_.find(leaf.name);
    if (leaf.op != Op::constant && fed == feed_.end()) {
      reject("The ", op_name(leaf.op), " '", leaf.name, "' has no value. Pass it by that name.");
    }
    const Datum& datum = leaf.op == Op::constant ? leaf.constant : fed->second;
    check_datum(datum, leaf.op == Op::constant ? "constant" : leaf.name);
    return datum.shape;
  }

  void settle(Index start, Index rows, Index cols) {
    for (std::vector<Index> pending{start}; !pending.empty();) {
      const Index i = pending.back();
      pending.pop_back();
      const ValueShape before = shapes_[i];
      if (before.rows < 0) shapes_[i].rows = rows;
      if (before.cols < 0) shapes_[i].cols = cols;
      if (shapes_[i] == before) continue;
      pending.insert(pending.end(), node(i).inputs.begin(), node(i).inputs.end());
    }
  }

  /// What no use has settled can only come from given weights.
  void close(Index start) {
    Index i = start;
    while (node(i).op != Op::parameter) {
      const std::vector<Index>& inputs = node(i).inputs;
      i = is_open(shapes_[inputs.front()]) ? inputs.front() : inputs.back();
      if (!is_open(shapes_[i])) return settle(start, shapes_[i].rows, shapes_[i].cols);
    }
    if (!is_open(shapes_[i])) return;
    const auto given = weights_.find(node(i).name);
    if (given == weights_.end()) {
      reject("The size of the parameter '", node(i).name,
             "' cannot be told from its use. Give its rows and columns.");
    }
    settle(start, given->second.rows(), given->second.cols());
  }

  void settle_inputs(Op op, const std::vector<Index>& inputs) {
    if (inputs.size() < 2) return;
    const ValueShape& a = shapes_[inputs[0]];
    const ValueShape& b = shapes_[inputs[1]];
    if (op == Op::matmul || op == Op::solve) {
      settle(inputs[1], a.cols, a.cols);
      settle(inputs[0], b.rows, b.rows);
    } else if (op == Op::matmul_transposed) {
      settle(inputs[1], a.cols, a.cols);
    } else if (op == Op::with_entries) {
      settle(inputs[1], a.entries, 1);
    } else if (is_arithmetic(op) || is_loss(op) || op == Op::standardize) {
      for (const Index input : inputs) settle(input, a.rows, a.cols);
      settle(inputs[0], b.rows, b.cols);
    }
  }

  void visit(Index i) {
    const NetNode& here = node(i);
    settle_inputs(here.op, here.inputs);
    in_.clear();
    for (const Index input : here.inputs) {
      if (is_open(shapes_[input]) && is_entrywise(here.op)) {
        shapes_[i] = shapes_[input];
        return;
      }
      if (is_open(shapes_[input])) close(input);
      in_.push_back(shapes_[input]);
    }
    try {
      shapes_[i] = result_shape(here.op, here.attributes, here.primitive.get(), in_);
    } catch (const std::invalid_argument& error) {
      reject(label_of(net_, i), ": ", error.what());
    }
  }

  const Net& net_;
  const Feed& feed_;
  const Weights& weights_;
  std::vector<ValueShape> shapes_;
  std::vector<ValueShape> in_;
};

struct WireType {
  std::string_view rows;
  std::string_view columns;
};

WireType type_of(const Net& net, Index i, const std::vector<WireType>& types,
                 const std::vector<ValueShape>& shapes) {
  const NetNode& node = net.nodes()[i];
  if (is_leaf(node.op)) return {node.row_type, node.column_type};
  if (node.inputs.empty()) return {};
  const auto agreed = [&](std::string_view expected, std::string_view given) {
    if (!expected.empty() && !given.empty() && expected != given) {
      reject(label_of(net, i), ": it needs a ", expected, ", but got a ", given, ".");
    }
    return expected.empty() ? given : expected;
  };
  const WireType& a = types[node.inputs.front()];
  const WireType& b = types[node.inputs.back()];
  switch (node.op) {
    case Op::solve:
    case Op::matmul:
      agreed(a.columns, b.rows);
      return {a.rows, b.columns};
    case Op::matmul_transposed:
      agreed(a.columns, b.columns);
      return {a.rows, b.rows};
    case Op::transposed_matmul:
      agreed(a.rows, b.rows);
      return {a.columns, b.columns};
    case Op::transpose:
      return {a.columns, a.rows};
    case Op::typed:
      return {node.row_type.empty() ? "" : agreed(node.row_type, a.rows), a.columns};
    case Op::dropout:
    case Op::stop_gradient:
    case Op::standardize:
    case Op::with_entries:
      return a;
    case Op::custom:
      return {shapes[i].rows == shapes[node.inputs[0]].rows ? a.rows : "", ""};
    default:
      break;
  }
  if (!is_rowwise(node.op) && !is_loss(node.op)) return {};
  std::string_view rows;
  for (const Index input : node.inputs) rows = agreed(rows, types[input].rows);
  return {is_loss(node.op) ? "" : rows, ""};
}

}  // namespace

std::string label_of(const Net& net, Index node) {
  const NetNode& here = net.nodes()[node];
  const std::string_view name = here.op == Op::custom ? here.name : op_name(here.op);
  if (!here.layer.empty()) return concat("Layer '", here.layer, "' (", name, ")");
  return concat(name, " (node ", node, ")");
}

std::vector<ValueShape> check_net(const Net& net, const std::vector<bool>& needed, const Feed& feed,
                                  const Weights& weights) {
  std::vector<ValueShape> shapes = ShapeFinder(net, feed, weights).find(needed);
  std::vector<WireType> types(shapes.size());
  for (Index i = 0; i < std::ssize(shapes); ++i) {
    if (!needed[i]) continue;
    types[i] = type_of(net, i, types, shapes);
    const NetNode& node = net.nodes()[i];
    const auto is_statistic = [&](Index input) {
      return net.nodes()[input].op == Op::parameter && net.nodes()[input].attributes[5] == 0;
    };
    if (node.op == Op::standardize &&
        !(is_statistic(node.inputs[1]) && is_statistic(node.inputs[2]))) {
      reject(label_of(net, i),
             ": the mean and variance must be parameters that are not trainable.");
    }
  }
  return shapes;
}

}  // namespace detail

std::vector<ValueShape> infer_shapes(const Net& net, const Feed& feed) {
  return detail::check_net(net, std::vector<bool>(net.nodes().size(), true), feed, {});
}

}  // namespace cofacet::nn

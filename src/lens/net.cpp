#include <cofacet/lens/net.hpp>

#include <algorithm>
#include <atomic>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <cofacet/core/errors.hpp>

#include "lens/op_table.hpp"
#include "lens/term.hpp"

namespace cofacet::nn {
namespace {

/// Hands out each name once, and then with the suffixes _2, _3...
class UniqueNames {
 public:
  std::string take(const std::string& wanted) {
    Index& uses = uses_[wanted];
    if (uses++ == 0) return wanted;
    while (uses_.contains(concat(wanted, '_', uses))) ++uses;
    return uses_.emplace(concat(wanted, '_', uses), 1).first->first;
  }

 private:
  std::map<std::string, Index> uses_;
};

/// Numbers the layers that share a name, level by level: "block_2/dense".
class LayerNames {
 public:
  std::string of(const Expr& expr) {
    const std::string& wanted = expr.node().layer;
    const std::vector<std::uint64_t>& uses = ExprAccess::term(expr).layer_uses;
    std::string path;
    for (std::size_t begin = 0, level = 0; begin < wanted.size(); ++level) {
      const std::size_t end = std::min(wanted.find('/', begin + 1), wanted.size());
      path.append(wanted, begin, end - begin);
      std::string& name = given_[{level < uses.size() ? uses[level] : 0, path}];
      if (name.empty()) name = names_.take(path);
      path = name;
      begin = end;
    }
    return path;
  }

 private:
  std::map<std::pair<std::uint64_t, std::string>, std::string> given_;
  UniqueNames names_;
};

/// The first use of its own layer that reads each parameter. A tied one is named after that.
std::unordered_map<const void*, const Expr*> first_readers(const Exprs& order) {
  std::unordered_map<const void*, const Expr*> readers;
  for (const Expr& expr : order) {
    for (const Expr& input : expr.inputs()) {
      if (input.node().op == Op::parameter && input.node().layer == expr.node().layer) {
        readers.emplace(input.id(), &expr);
      }
    }
  }
  return readers;
}

void merge_type(std::string& kept, const std::string& other, const std::string& name) {
  if (kept.empty()) kept = other;
  if (!other.empty() && other != kept) {
    reject("'", name, "' is used both as ", kept, " and as ", other, ". Give them two names.");
  }
}

using PrimitiveList = std::vector<std::shared_ptr<const Primitive>>;
using Primitives = std::shared_ptr<const PrimitiveList>;

/// Of two sorted lists, either of which may be null.
Primitives united(const Primitives& a, const Primitives& b) {
  if (!a || !b || a == b) return a ? a : b;
  PrimitiveList both;
  std::ranges::set_union(*a, *b, std::back_inserter(both));
  if (both.size() == std::max(a->size(), b->size())) return a->size() < b->size() ? b : a;
  return std::make_shared<const PrimitiveList>(std::move(both));
}

/// How the result of a node depends on the parameters.
enum class Degree : std::uint8_t { constant, affine, other };

Degree degree_of(const NetNode& node, const std::vector<Degree>& degrees) {
  if (node.op == Op::parameter) return node.attributes[5] != 0 ? Degree::affine : Degree::constant;
  Index affine_inputs = 0;
  for (const Index input : node.inputs) {
    if (degrees[input] == Degree::other) return Degree::other;
    affine_inputs += degrees[input] == Degree::affine ? 1 : 0;
  }
  if (affine_inputs == 0) return Degree::constant;
  const auto affine_if = [](bool condition) { return condition ? Degree::affine : Degree::other; };
  switch (node.op) {
    case Op::matmul:
    case Op::matmul_transposed:
    case Op::transposed_matmul:
    case Op::segment_matmul:
    case Op::segment_matmul_transposed:
    case Op::segment_transposed_matmul:
    case Op::multiply:
      return affine_if(affine_inputs == 1);
    case Op::divide:
      return affine_if(degrees[node.inputs[1]] == Degree::constant);
    case Op::solve:
      return affine_if(degrees[node.inputs[0]] == Degree::constant);
    case Op::power:
    case Op::leaky_relu:
      return affine_if(node.attributes[0] == 1);
    case Op::soft_threshold:
    case Op::dropout:
      return affine_if(node.attributes[0] == 0);
    case Op::even_segments:
    case Op::entry_rows:
    case Op::entry_columns:
    case Op::row_segments:
      return Degree::constant;
    default:
      break;
  }
  constexpr Op kLinear[] = {
      Op::transpose,     Op::add,          Op::subtract, Op::affine,    Op::typed,
      Op::sum,           Op::mean,         Op::sum_rows, Op::mean_rows, Op::sum_columns,
      Op::segment_sum,   Op::segment_mean, Op::gather,   Op::join_rows, Op::join_columns,
      Op::slice_columns, Op::slice_rows,   Op::reshape,  Op::to_dense,  Op::entries,
      Op::with_entries,  Op::as_images,    Op::flatten,  Op::patches,   Op::window_mean};
  return affine_if(std::ranges::count(kLinear, node.op) > 0);
}

}  // namespace

// A long chain of terms must not be freed by recursion.
Expr::Term::~Term() {
  while (!inputs.empty()) {
    const Expr last = std::move(inputs.back());
    inputs.pop_back();
    if (last.term_.use_count() != 1) continue;
    for (Expr& input : last.term_->inputs) inputs.push_back(std::move(input));
    last.term_->inputs.clear();
  }
}

std::uint64_t ExprAccess::next_serial() {
  static std::atomic<std::uint64_t> serial = 0;
  return ++serial;
}

Exprs ExprAccess::in_order(const Exprs& outputs) {
  Exprs order;
  std::unordered_set<const void*> seen;
  std::vector<std::pair<const Expr*, std::size_t>> path;
  const auto enter = [&](const Expr& expr) {
    if (seen.insert(expr.id()).second) path.emplace_back(&expr, 0);
  };
  for (const Expr& output : outputs) {
    for (enter(output); !path.empty();) {
      const Expr& expr = *path.back().first;
      if (const std::size_t next = path.back().second++; next < expr.inputs().size()) {
        enter(expr.inputs()[next]);
      } else {
        order.push_back(expr);
        path.pop_back();
      }
    }
  }
  return order;
}

Expr::Expr(NetNode node, std::vector<Expr> inputs) : term_(std::make_shared<Term>()) {
  detail::check_node(node, std::ssize(inputs));
  node.inputs.clear();
  if (node.op == Op::constant && !node.constant.owner) node.constant = node.constant.owned();
  Primitives& all = term_->primitives;
  if (node.primitive) all = std::make_shared<const PrimitiveList>(1, node.primitive);
  for (const Expr& input : inputs) all = united(all, input.term_->primitives);
  term_->node = std::move(node);
  term_->inputs = std::move(inputs);
  term_->serial = ExprAccess::next_serial();
}

const NetNode& Expr::node() const { return term_->node; }
const std::vector<Expr>& Expr::inputs() const { return term_->inputs; }

std::span<const std::shared_ptr<const Primitive>> Expr::primitives() const {
  if (!term_->primitives) return {};
  return *term_->primitives;
}

Net::Net(const Exprs& outputs) {
  std::unordered_map<const void*, Index> places;
  std::map<std::string, Index> fed;
  LayerNames layer_names;
  UniqueNames leaf_names;
  const Exprs order = ExprAccess::in_order(outputs);
  const auto readers = first_readers(order);
  for (const Expr& expr : order) {
    NetNode node = expr.node();
    if (detail::is_fed(node.op)) {
      node.layer.clear();
      if (const auto [known, fresh] = fed.emplace(node.name, nodes_.size()); !fresh) {
        merge_type(nodes_[known->second].row_type, node.row_type, node.name);
        merge_type(nodes_[known->second].column_type, node.column_type, node.name);
        places[expr.id()] = known->second;
        continue;
      }
    }
    if (!node.layer.empty()) {
      const auto reader = readers.find(expr.id());
      const std::string layer = layer_names.of(reader == readers.end() ? expr : *reader->second);
      if (node.op == Op::parameter && !node.name.starts_with(node.layer + '.')) {
        node.name = layer + '.' + node.name;
      }
      node.layer = layer;
    }
    if (node.op == Op::parameter) node.name = leaf_names.take(node.name);
    for (const Expr& input : expr.inputs()) node.inputs.push_back(places.at(input.id()));
    places[expr.id()] = std::ssize(nodes_);
    nodes_.push_back(std::move(node));
  }
  for (const Expr& output : outputs) outputs_.push_back(places.at(output.id()));
}

Net::Net(std::vector<NetNode> nodes, std::vector<Index> outputs)
    : nodes_(std::move(nodes)), outputs_(std::move(outputs)) {
  const auto check_places = [](const std::vector<Index>& places, Index bound) {
    for (const Index place : places) {
      if (place < 0 || place >= bound) {
        reject("Net: node ", place, " is read where only ", bound, " nodes come before.");
      }
    }
  };
  std::set<std::pair<bool, std::string_view>> names;
  for (Index i = 0; i < std::ssize(nodes_); ++i) {
    NetNode& node = nodes_[i];
    detail::check_node(node, std::ssize(node.inputs));
    check_places(node.inputs, i);
    if (node.op == Op::constant) {
      if (!node.constant.owner) node.constant = node.constant.owned();
    } else if (detail::is_leaf(node.op) &&
               !names.emplace(detail::is_fed(node.op), node.name).second) {
      reject("Net: two leaves are named '", node.name, "'.");
    }
  }
  check_places(outputs_, std::ssize(nodes_));
}

std::vector<std::string> Net::names(Op leaf) const {
  std::vector<std::string> found;
  for (const NetNode& node : nodes_) {
    if (node.op == leaf) found.push_back(node.name);
  }
  return found;
}

Exprs Net::expressions() const {
  Exprs all;
  const auto pick = [&](const std::vector<Index>& places) {
    Exprs picked;
    for (const Index place : places) picked.push_back(all[place]);
    return picked;
  };
  for (const NetNode& node : nodes_) all.emplace_back(node, pick(node.inputs));
  return pick(outputs_);
}

bool Net::is_affine(Index output) const {
  if (output < 0 || output >= std::ssize(outputs_)) {
    reject("is_affine: there is no output ", output, " among ", outputs_.size(), ".");
  }
  std::vector<Degree> degrees;
  degrees.reserve(nodes_.size());
  for (const NetNode& node : nodes_) degrees.push_back(degree_of(node, degrees));
  return degrees[outputs_[output]] != Degree::other;
}

}  // namespace cofacet::nn

#include "lens/schedule.hpp"

#include <algorithm>
#include <utility>

#include <cofacet/core/errors.hpp>

#include "lens/op_table.hpp"
#include "lens/shapes.hpp"

namespace cofacet::nn::detail {
namespace {

std::vector<bool> needed_nodes(const Net& net, const std::vector<Index>& outputs) {
  std::vector<bool> needed(net.nodes().size());
  for (Index i = 0; i < std::ssize(net.outputs()); ++i) {
    if (outputs.empty() || std::ranges::count(outputs, i) > 0) needed[net.outputs()[i]] = true;
  }
  for (Index i = std::ssize(needed) - 1; i >= 0; --i) {
    if (!needed[i]) continue;
    for (const Index input : net.nodes()[i].inputs) needed[input] = true;
  }
  return needed;
}

/// "dense" picks "dense", "dense.bias" and "dense/inner.bias", but not "dense_2.bias".
bool lies_within(std::string_view name, std::string_view prefix) {
  const auto separates = [](char letter) { return letter == '.' || letter == '/'; };
  return name.starts_with(prefix) && (name.size() == prefix.size() || prefix.empty() ||
                                      separates(prefix.back()) || separates(name[prefix.size()]));
}

void check_options(const Net& net, const PlanOptions& options) {
  for (const Index output : options.outputs) {
    if (output < 0 || output >= std::ssize(net.outputs())) {
      reject("The net has ", net.outputs().size(), " outputs, so there is no output ", output, ".");
    }
  }
  for (const std::string& name : options.differentiate) {
    const auto matches = [&](const NetNode& node) { return is_fed(node.op) && node.name == name; };
    if (std::ranges::none_of(net.nodes(), matches)) {
      reject("differentiate: the net has no input or context named '", name, "'.");
    }
  }
  for (const std::string& prefix : options.trainable) {
    const auto matches = [&](const NetNode& node) {
      return node.op == Op::parameter && lies_within(node.name, prefix);
    };
    if (std::ranges::none_of(net.nodes(), matches)) {
      reject("trainable: no parameter, nor a layer with one, is named '", prefix, "'.");
    }
  }
}

void describe_leaf(const NetNode& node, const Feed& feed, const PlanOptions& options,
                   PlanStep& step) {
  step.label = node.op == Op::constant ? "constant" : node.name;
  if (node.op == Op::parameter) {
    const auto chosen = [&](const std::string& prefix) { return lies_within(node.name, prefix); };
    step.learned = true;
    step.differentiable =
        options.reversible && node.attributes[5] != 0 &&
        (options.trainable.empty() || std::ranges::any_of(options.trainable, chosen));
  } else if (node.op == Op::constant) {
    step.datum = node.constant;
  } else {
    step.datum = feed.find(node.name)->second;
    step.rebindable = std::ranges::count(options.varying, node.name) > 0;
    step.differentiable = std::ranges::count(options.differentiate, node.name) > 0;
    if (step.differentiable && step.shape.kind > ValueKind::sparse) {
      reject("differentiate: '", node.name, "' is ", describe(step.shape),
             ", and only dense and sparse matrices have gradients.");
    }
  }
}

/// One step for each node that does something.
Schedule lower(const Net& net, const Feed& feed, const PlanOptions& options,
               const Weights& weights) {
  const std::vector<bool> needed = needed_nodes(net, options.outputs);
  const std::vector<ValueShape> shapes = check_net(net, needed, feed, weights);
  Schedule schedule;
  std::vector<Index> places(needed.size(), -1);
  for (Index i = 0; i < std::ssize(needed); ++i) {
    const NetNode& node = net.nodes()[i];
    if (!needed[i]) continue;
    const bool idle = node.op == Op::dropout && (!options.training || node.attributes[0] == 0);
    if (idle || node.op == Op::typed ||
        (node.op == Op::to_dense && shapes[node.inputs[0]].kind == ValueKind::dense)) {
      places[i] = places[node.inputs[0]];
      continue;
    }
    PlanStep step{.op = node.op,
                  .attributes = node.attributes,
                  .primitive = node.primitive,
                  .label = label_of(net, i),
                  .node = i,
                  .shape = shapes[i]};
    for (const Index input : node.inputs) step.inputs.push_back(places[input]);
    if (is_leaf(node.op)) describe_leaf(node, feed, options, step);
    if (node.op == Op::dropout) step.finishing = {.rate = node.attributes[0], .dropout_node = i};
    if (is_activation(node.op)) {
      step.attributes.resize(2);
      step.finishing = {
          .activation = node.op, .first = step.attributes[0], .second = step.attributes[1]};
    }
    places[i] = std::ssize(schedule.steps);
    schedule.steps.push_back(std::move(step));
  }
  for (Index i = 0; i < std::ssize(net.outputs()); ++i) {
    const bool wanted = options.outputs.empty() || std::ranges::count(options.outputs, i) > 0;
    schedule.outputs.push_back(wanted ? places[net.outputs()[i]] : -1);
  }
  return schedule;
}

/// Whether a step is a sparse matrix, or sparse operators applied to one.
bool comes_from_sparse(const std::vector<PlanStep>& steps, Index i) {
  while (steps[i].op == Op::matmul && steps[steps[i].inputs[0]].shape.kind != ValueKind::dense) {
    i = steps[i].inputs[1];
  }
  return steps[i].shape.kind == ValueKind::sparse;
}

/// Whether A (X W) takes less time in a step than (A X) W.
bool weights_go_first(const PlanStep& a, const PlanStep& x, const PlanStep& w) {
  const auto vectors = [](Index cols) { return static_cast<double>(ceil_div(cols, 16)); };
  const auto count = [](bool condition) { return condition ? 1.0 : 0.0; };
  const auto changes = [](const PlanStep& step) { return step.learned || step.rebindable; };
  const Index entries = a.shape.kind == ValueKind::sparse ? a.shape.entries : 32 * a.shape.rows;
  const auto spread = static_cast<double>(4 * (entries + 2 * a.shape.rows));
  const double mix = static_cast<double>(w.shape.rows) * vectors(w.shape.cols) *
                     (1 + count(x.differentiable) + count(w.differentiable));
  const double last =
      static_cast<double>(a.shape.rows) * mix +
      spread * vectors(x.shape.cols) * (count(changes(a) || changes(x)) + count(x.differentiable));
  const double first =
      static_cast<double>(x.shape.rows) * mix +
      spread * vectors(w.shape.cols) * (1 + count(x.differentiable || w.differentiable));
  return first < last;
}

void reorder_products(Schedule& schedule) {
  std::vector<PlanStep>& steps = schedule.steps;
  const std::vector<Index> readers = schedule.readers();
  std::vector<ValueShape> scratch;
  for (Index i = std::ssize(steps) - 1; i >= 0; --i) {
    PlanStep& outer = steps[i];
    if (outer.op != Op::matmul) continue;
    const bool was_first = steps[outer.inputs[0]].shape.kind != ValueKind::dense;
    const Index middle = outer.inputs[was_first ? 1 : 0];
    PlanStep& inner = steps[middle];
    if (inner.op != Op::matmul || readers[middle] != 1) continue;
    const Index a = was_first ? outer.inputs[0] : inner.inputs[0];
    const Index x = inner.inputs[was_first ? 0 : 1];
    const Index w = was_first ? inner.inputs[1] : outer.inputs[1];
    if (steps[a].shape.kind == ValueKind::dense || steps[x].shape.kind == ValueKind::map) continue;
    const bool first =
        comes_from_sparse(steps, x) || weights_go_first(steps[a], steps[x], steps[w]);
    if (first == was_first) continue;
    inner.inputs = first ? std::vector{x, w} : std::vector{a, x};
    outer.inputs = first ? std::vector{a, middle} : std::vector{middle, w};
    schedule.update_shape(inner, scratch);
  }
  schedule.tidy();
}

void convert_sparse_inputs(Schedule& schedule) {
  std::vector<PlanStep>& steps = schedule.steps;
  std::vector<Index> converted(steps.size(), -1);
  for (Index i = 0; i < std::ssize(converted); ++i) {
    for (Index place = 0; place < std::ssize(steps[i].inputs); ++place) {
      const Index input = steps[i].inputs[place];
      const ValueKind kind = steps[input].shape.kind;
      if (expected_kind(steps[i].op, place, kind) == kind) continue;
      if (converted[input] < 0) {
        converted[input] = std::ssize(steps);
        steps.push_back({.op = Op::to_dense, .inputs = {input}, .label = steps[i].label});
      }
      steps[i].inputs[place] = converted[input];
    }
  }
  schedule.tidy();
}

/// An activation whose derivative needs its argument cannot overwrite it.
bool needs_argument(const Finishing& finishing) {
  const Op op = finishing.activation.value_or(Op::relu);
  return op == Op::log || op == Op::abs || op == Op::power;
}

/// Makes `host` do the work of `next` too, if it can.
bool absorb(PlanStep& host, PlanStep& next, const std::vector<PlanStep>& steps) {
  if (host.op == Op::patches && next.op == Op::matmul) {
    next.inputs[0] = host.inputs[0];
    next.attributes = host.attributes;
    next.convolves = true;
    host = next;
    return true;
  }
  Finishing& finishing = host.finishing;
  const bool is_product = host.op == Op::matmul || host.op == Op::matmul_transposed;
  if (!(is_product || host.op == Op::add || is_activation(host.op)) || finishing.rate > 0 ||
      needs_argument(finishing) || host.learned != next.learned ||
      host.rebindable != next.rebindable) {
    return false;
  }
  if (next.op == Op::dropout) {
    finishing.rate = next.finishing.rate;
    finishing.dropout_node = next.finishing.dropout_node;
    finishing.origins = std::move(next.finishing.origins);
  } else if (is_activation(next.op) && !finishing.activation && !needs_argument(next.finishing)) {
    next.finishing.bias = finishing.bias;
    finishing = next.finishing;
  } else if (next.op == Op::add && !finishing.any() && !steps[next.inputs[1]].rebindable &&
             steps[next.inputs[1]].shape == ValueShape{1, host.shape.cols}) {
    finishing.bias = true;
    host.inputs.push_back(next.inputs[1]);
  } else {
    return false;
  }
  return true;
}

bool drops_fixed_entries(const PlanStep& step, const std::vector<PlanStep>& steps) {
  return step.op == Op::dropout && step.shape.kind == ValueKind::sparse &&
         is_leaf(steps[step.inputs[0]].op) && steps[step.inputs[0]].is_fixed();
}

void fuse(Schedule& schedule) {
  std::vector<PlanStep>& steps = schedule.steps;
  const std::vector<Index> readers = schedule.readers();
  for (PlanStep& next : steps) {
    if (next.op == Op::matmul && drops_fixed_entries(steps[next.inputs[0]], steps)) {
      next.entry_dropout = steps[next.inputs[0]].finishing;
      next.inputs[0] = steps[next.inputs[0]].inputs[0];
    }
    if (next.inputs.empty() || readers[next.inputs[0]] != 1) continue;
    PlanStep& host = steps[next.inputs[0]];
    if (absorb(host, next, steps)) next = std::move(host);
  }
  schedule.tidy();
}

}  // namespace

std::vector<Index> Schedule::readers() const {
  std::vector<Index> counts(steps.size());
  for (const PlanStep& step : steps) {
    for (const Index input : step.inputs) ++counts[input];
  }
  for (const Index output : outputs) {
    if (output >= 0) ++counts[output];
  }
  return counts;
}

void Schedule::update_shape(PlanStep& step, std::vector<ValueShape>& scratch) const {
  if (is_leaf(step.op)) return;
  scratch.clear();
  for (const Index input : step.inputs) scratch.push_back(steps[input].shape);
  const auto operands = std::span(scratch).first(scratch.size() - (step.finishing.bias ? 1 : 0));
  try {
    if (step.convolves)
      operands[0] = result_shape(Op::patches, step.attributes, nullptr, operands.first(1));
    step.shape = result_shape(step.op, step.attributes, step.primitive.get(), operands);
    if (step.finishing.bias && scratch.back().cols != step.shape.cols) {
      reject("a bias of ", describe(scratch.back()), " does not fit ", describe(step.shape), ".");
    }
  } catch (const std::invalid_argument& error) {
    reject(step.label, ": ", error.what());
  }
}

void Schedule::tidy() {
  std::vector<PlanStep> old = std::exchange(steps, {});
  steps.reserve(old.size());
  std::vector<Index> places(old.size(), -1);
  std::vector<ValueShape> scratch;
  const auto emit = [&](PlanStep& step) {
    if (!is_leaf(step.op)) {
      step.learned = step.finishing.rate > 0 || step.entry_dropout.any();
      step.rebindable = step.differentiable = false;
    }
    for (Index place = 0; place < std::ssize(step.inputs); ++place) {
      const PlanStep& input = steps[step.inputs[place] = places[step.inputs[place]]];
      step.learned |= input.learned;
      step.rebindable |= input.rebindable;
      step.differentiable |= input.differentiable && passes_gradient(step.op, place);
    }
    update_shape(step, scratch);
    steps.push_back(std::move(step));
  };
  std::vector<std::pair<Index, std::size_t>> path;
  for (Index& output : outputs) {
    if (output < 0) continue;
    if (places[output] < 0) path.emplace_back(output, 0);
    while (!path.empty()) {
      const auto [i, next] = path.back();
      ++path.back().second;
      if (next == old[i].inputs.size()) {
        places[i] = std::ssize(steps);
        emit(old[i]);
        path.pop_back();
      } else if (places[old[i].inputs[next]] < 0) {
        path.emplace_back(old[i].inputs[next], 0);
      }
    }
    output = places[output];
  }
}

Schedule make_schedule(const Net& net, const Feed& feed, const PlanOptions& options,
                       const Weights& weights) {
  check_options(net, options);
  Schedule schedule = lower(net, feed, options, weights);
  schedule.tidy();
  if (options.reorder) reorder_products(schedule);
  convert_sparse_inputs(schedule);
  if (options.prune) prune_rows(schedule);
  if (options.fuse) fuse(schedule);
  return schedule;
}

}  // namespace cofacet::nn::detail

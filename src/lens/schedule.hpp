#pragma once

#include <optional>
#include <string>
#include <vector>

#include <cofacet/lens/plan.hpp>

// What the planner makes of a net: the steps to run, whatever the precision.
namespace cofacet::nn::detail {

/// Bias, activation and dropout, in that order, applied to the result of a step.
struct Finishing {
  bool bias = false;  ///< If so, it is the step's last input.
  std::optional<Op> activation{};
  double first = 0;  ///< The activation's attributes.
  double second = 0;
  double rate = 0;
  Index dropout_node = 0;
  /// After pruning, the number that each row, or each entry of a sparse value, had before.
  std::vector<SparseIndex> origins{};

  [[nodiscard]] bool any() const { return bias || activation || rate > 0; }
};

struct PlanStep {
  Op op = Op::input;
  std::vector<Index> inputs{};
  std::vector<double> attributes{};
  std::shared_ptr<const Primitive> primitive{};
  std::string label{};  ///< A leaf's name, or the start of an error message.
  Index node = 0;       ///< Where in the net it comes from.
  ValueShape shape{};
  /// A matmul whose left factor is the patches of its first input, by the window in `attributes`.
  bool convolves = false;
  Finishing finishing{};      ///< Activations and dropout consist of this alone.
  Finishing entry_dropout{};  ///< What a matmul applies to its sparse left factor as it reads it.

  bool learned = false;         ///< It depends on a parameter or on dropout.
  bool rebindable = false;      ///< It depends on a varying leaf.
  bool differentiable = false;  ///< It gets a gradient.

  // How to load a leaf: these rows of the datum, with its columns renumbered unless that is empty.
  Datum datum{};
  std::optional<std::vector<Index>> rows{};
  std::vector<SparseIndex> new_columns{};

  [[nodiscard]] bool is_fixed() const { return !learned && !rebindable && !differentiable; }
};

struct Schedule {
  std::vector<PlanStep> steps;
  std::vector<Index> outputs;  ///< The step of each output of the net, or -1.

  /// How often each step is read, by steps or as an output.
  [[nodiscard]] std::vector<Index> readers() const;
  /// Sets a step's shape from its inputs'. `scratch` is any vector.
  void update_shape(PlanStep& step, std::vector<ValueShape>& scratch) const;
  /// Puts the steps in order, drops those that are not read, and updates shapes and flags.
  void tidy();
};

[[nodiscard]] Schedule make_schedule(const Net& net, const Feed& feed, const PlanOptions& options,
                                     const Weights& weights);

/// Restricts the steps to the rows that the outputs depend on.
void prune_rows(Schedule& schedule);

}  // namespace cofacet::nn::detail

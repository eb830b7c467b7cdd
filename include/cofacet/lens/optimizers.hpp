#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include <cofacet/core/memory.hpp>
#include <cofacet/core/progress.hpp>

namespace cofacet::nn {

enum class UpdateRule : std::uint8_t { descent, momentum, nesterov, adagrad, adam, lbfgs };

/// From its name above. @throws std::invalid_argument if there is none.
[[nodiscard]] UpdateRule update_rule_named(std::string_view name);

struct OptimizerOptions {
  UpdateRule rule = UpdateRule::adam;
  double rate = 0.001;    ///< L-BFGS has no use for it, nor for `clip`.
  double momentum = 0.9;  ///< Also Adam's beta 1.
  double beta2 = 0.999;
  double epsilon = -1;  ///< Negative for 1e-8 in Adam and 1e-10 in AdaGrad.
  double decay = 0;     ///< decay * p is added to the gradient, after clipping.
  double clip = 0;      ///< If positive, a gradient of larger norm is scaled down to it.
};

/// An optimiser is a lens on (state, parameters): forward it gives the parameters, and in reverse
/// it takes their gradient and updates both. The rules are PyTorch's. Real is float or double.
template <class Real>
class Optimizer {
 public:
  /// For `size` parameters. @throws std::invalid_argument for bad options, or the rule `lbfgs`.
  Optimizer(const OptimizerOptions& options, Index size);

  /// Gives the parameters [begin, end) a decay of their own.
  void set_decay(Index begin, Index end, double decay);
  void set_rate(double rate);

  [[nodiscard]] std::span<const Real> forward(std::span<const Real> parameters) const {
    return parameters;
  }
  /// One step. Allocates nothing.
  void reverse(std::span<Real> parameters, std::span<const Real> gradient, Monitor& monitor);

 private:
  struct DecayRun {
    Index end;
    double decay;
  };
  OptimizerOptions options_;
  Index size_;
  Index steps_ = 0;
  std::vector<DecayRun> runs_;
  Buffer<Real> velocity_;
  Buffer<Real> squares_;
};

/// Returns the value at `x`, and fills `gradient`.
using Objective = std::function<double(std::span<const double> x, std::span<double> gradient)>;

/// Limited-memory BFGS with a line search for the strong Wolfe conditions (Nocedal and Wright 2006,
/// algorithms 7.4, 3.5 and 3.6). The search backs away from values that are not finite.
class Lbfgs {
 public:
  explicit Lbfgs(Index size, Index pairs = 10);

  /// Moves `x` downhill, or returns false and leaves it if no lower point is found. It remembers
  /// the value and gradient there, so call `restart` if `x` or the objective changes otherwise.
  bool step(const Objective& objective, std::span<double> x, Monitor& monitor);
  void restart();

  /// At `x`, after a step.
  [[nodiscard]] double value() const { return value_; }
  [[nodiscard]] std::span<const double> gradient() const { return gradient_; }

 private:
  void find_direction(Monitor& monitor);
  bool search_line(const Objective& objective, std::span<double> x, Monitor& monitor);

  Index size_;
  Index pairs_;
  Index stored_ = 0;  // Pairs so far, of which the last `pairs_` are kept in a ring.
  bool started_ = false;
  double value_ = 0;
  std::vector<double> gradient_, direction_, trial_, trial_gradient_;
  std::vector<double> curvatures_, projections_;
  Buffer<double> moves_, changes_;
};

struct MinimizeOptions {
  Index max_iter = 1000;
  Index pairs = 10;
  double gradient_tolerance = 1e-10;  ///< Stop once no entry of the gradient is larger,
  double value_tolerance = 1e-14;     ///< or a step gains less than this share of the value,
  double target = -1e300;             ///< or the value is at most this.
};

struct Minimum {
  double value = 0;
  Index iterations = 0;
  bool converged = false;  ///< It stopped before `max_iter`, which need not be at a low value.
};

/// Runs L-BFGS from `x`, and leaves the lowest point there.
Minimum minimize(const Objective& objective, std::span<double> x, const MinimizeOptions& options,
                 Monitor& monitor);

}  // namespace cofacet::nn

#include "diagram/entropic.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <cofacet/core/memory.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/kernels/bar_sums.hpp>

namespace cofacet::detail {
namespace {

using kernels::kPanel;
constexpr Index kMostStored = Index{1} << 23;  // Larger kernels are computed anew in each round.
constexpr Index kEntriesPerTask = Index{1} << 17;
constexpr Index kMostTasks = 32;
constexpr double kLargestStep = 100;  // Of a potential between two kernels, so that exp is safe.
constexpr double kCooling = 4;
constexpr Index kRoundsPerStage = 32;

/// One diagram's numbers, padded to whole panels. Potentials are in units of epsilon.
struct Side {
  Side(std::span<const RowBar> given, double origin)
      : bars(given), count(std::ssize(given)), padded(ceil_div(count, kPanel) * kPanel) {
    for (auto* array : {&births, &deaths, &limits, &absorbed, &potentials, &scales}) {
      array->assign(padded, 0.0);
    }
    offsets.assign(padded, -kInfinity);
    for (Index i = 0; i < count; ++i) {
      births[i] = bars[i].birth - origin;
      deaths[i] = bars[i].death - origin;
      total += squared_height(bars[i]);
    }
  }

  /// Moves the potentials into the kernel.
  void absorb(double epsilon) {
    const double shift = (std::log(total) + std::log(epsilon)) / 2;
    absorbed = potentials;
    for (Index i = 0; i < count; ++i) {
      limits[i] = squared_height(bars[i]) / epsilon;
      offsets[i] = std::log(squared_height(bars[i])) - shift + absorbed[i];
    }
  }

  /// The potential at which a bar, whose line of the scaled kernel has this sum, moves all it may.
  [[nodiscard]] double balanced(Index i, double sum) const {
    return std::min(limits[i], absorbed[i] + std::min(kLargestStep, -std::log(sum)));
  }

  [[nodiscard]] bool has_drifted() const {
    for (Index i = 0; i < count; ++i) {
      if (std::abs(potentials[i] - absorbed[i]) > kLargestStep / 2) return true;
    }
    return false;
  }

  std::span<const RowBar> bars;
  Index count;
  Index padded;
  double total = 0;  // Of the squared heights.
  Buffer<double> births, deaths, limits, absorbed, potentials, offsets;
  Buffer<double> scales;  // exp(potential - absorbed).
};

/// Of the plan, for each bar: the mass that it moves, and that times its partners' coordinates.
struct Moments {
  explicit Moments(Index padded) : mass(padded), births(padded), deaths(padded) {}
  std::vector<double> mass, births, deaths;
};

/// Sinkhorn's iteration. Each round reads the kernel once, and updates both sides.
class Iteration {
 public:
  Iteration(std::span<const RowBar> a, std::span<const RowBar> b, Monitor& monitor)
      : symmetric_(a.data() == b.data()),
        a_(a, a[0].birth),
        b_(b, a[0].birth),
        monitor_(monitor),
        tasks_(std::clamp<Index>(a_.count * b_.padded / kEntriesPerTask, 1, kMostTasks)),
        stored_(a_.count * b_.padded <= kMostStored),
        kernel_((stored_ ? a_.count : tasks_) * b_.padded),
        ceilings_(a_.count),
        sums_(3 * tasks_ * b_.padded) {}

  void set_epsilon(double epsilon) {
    for (Side* side : {&a_, &b_}) {
      for (double& potential : side->potentials) potential *= epsilon_ / epsilon;
    }
    epsilon_ = epsilon;
    absorb();
  }

  /// Returns whether the potentials came to rest. Momentum (Nesterov's, restarted whenever it
  /// points uphill) cuts the rounds to about their square root.
  bool run(Index rounds, double tolerance) {
    Buffer<double> last = b_.potentials;
    std::vector<double> next(b_.count);
    double streak = 0;
    for (Index round = 0; round < rounds; ++round) {
      balance_rows(symmetric_ ? 0 : 1, [&](Index i, const double* row, double* sums) {
        if (!symmetric_) kernels_.add_multiple(row, b_.padded, a_.scales[i], sums);
      });
      double largest = 0;
      double agreement = 0;
      for (Index j = 0; j < b_.count; ++j) {
        next[j] =
            symmetric_ ? (b_.potentials[j] + 2 * a_.potentials[j]) / 3 : b_.balanced(j, sums_[j]);
        const double step = next[j] - b_.potentials[j];
        largest = std::max(largest, std::abs(step));
        agreement += step * (next[j] - last[j]);
      }
      streak = symmetric_ || agreement < 0 ? 0 : streak + 1;
      for (Index j = 0; j < b_.count; ++j) {
        const double push = std::clamp(streak / (streak + 3) * (next[j] - last[j]), -10.0, 10.0);
        b_.potentials[j] = std::min(b_.limits[j], next[j] + push);
        last[j] = next[j];
      }
      if (a_.has_drifted() || b_.has_drifted()) {
        absorb();
      } else if (largest <= tolerance) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] EntropicCost result() {
    const Index width = b_.padded;
    Moments of_a(a_.count);
    Moments of_b(width);
    scale_columns();
    for (Index j = 0; j < b_.count; ++j) {
      of_b.births[j] = b_.scales[j] * b_.births[j];
      of_b.deaths[j] = b_.scales[j] * b_.deaths[j];
    }
    balance_rows(3, [&](Index i, const double* row, double* sums) {
      const double scale = a_.scales[i];
      of_a.mass[i] = scale * kernels_.dot(row, b_.scales.data(), width);
      of_a.births[i] = scale * kernels_.dot(row, of_b.births.data(), width);
      of_a.deaths[i] = scale * kernels_.dot(row, of_b.deaths.data(), width);
      kernels_.add_multiple(row, width, scale, sums);
      kernels_.add_multiple(row, width, scale * a_.births[i], sums + width);
      kernels_.add_multiple(row, width, scale * a_.deaths[i], sums + 2 * width);
    });
    for (Index j = 0; j < b_.count; ++j) {
      of_b.mass[j] = b_.scales[j] * sums_[j];
      of_b.births[j] = b_.scales[j] * sums_[width + j];
      of_b.deaths[j] = b_.scales[j] * sums_[2 * width + j];
    }
    const auto sum = [](const auto& values) {
      return std::accumulate(values.begin(), values.end(), 0.0);
    };
    const double mass = sum(of_a.mass);
    return {.value = epsilon_ * (sum(a_.potentials) + sum(b_.potentials) - mass),
            .gradient_a = gradient(a_, of_a, mass),
            .gradient_b = gradient(b_, of_b, mass)};
  }

 private:
  void absorb() {
    // Only the columns' potentials are iterated if both sides are the same.
    if (symmetric_) a_.potentials = b_.potentials;
    a_.absorb(epsilon_);
    b_.absorb(epsilon_);
    for (Index i = 0; i < a_.count; ++i) {
      ceilings_[i] = std::exp(std::min(kLargestStep, a_.limits[i] - a_.absorbed[i]));
    }
    stale_ = true;
  }

  void scale_columns() {
    for (Index j = 0; j < b_.count; ++j) b_.scales[j] = b_.potentials[j] - b_.absorbed[j];
    kernels_.exponentials(b_.scales.data(), b_.padded, b_.scales.data());
  }

  /// Updates each row's potential, and calls `then(i, row of the kernel, sums)`, which may add to
  /// `lines` lines of column sums. Their totals end up at the start of `sums_`.
  template <class Then>
  void balance_rows(Index lines, const Then& then) {
    scale_columns();
    const Index width = b_.padded;
    parallel_for(tasks_, get_threads(), monitor_, [&](Index task, int /*worker*/) {
      double* sums = &sums_[task * lines * width];
      std::fill_n(sums, lines * width, 0.0);
      for (Index i = a_.count * task / tasks_; i < a_.count * (task + 1) / tasks_; ++i) {
        if (!stored_ && i % 64 == 0) monitor_.poll();
        double* row = &kernel_[(stored_ ? i : task) * width];
        if (stale_ || !stored_) {
          kernels_.gaussian_row(b_.births.data(), b_.deaths.data(), b_.offsets.data(), width,
                                a_.births[i], a_.deaths[i], a_.offsets[i], 1 / epsilon_, row);
        }
        const double sum = kernels_.dot(row, b_.scales.data(), width);
        a_.scales[i] = std::min(ceilings_[i], 1 / sum);
        a_.potentials[i] = a_.balanced(i, sum);
        then(i, row, sums);
      }
    });
    stale_ = false;
    for (Index task = 1; task < tasks_; ++task) {
      kernels_.add_multiple(&sums_[task * lines * width], lines * width, 1, sums_.data());
    }
  }

  [[nodiscard]] std::vector<Bar> gradient(const Side& side, const Moments& moments,
                                          double mass) const {
    std::vector<Bar> slopes(side.count);
    for (Index i = 0; i < side.count; ++i) {
      const double moved = moments.mass[i];
      const double by_height = 1 - moved - epsilon_ * moved / squared_height(side.bars[i]) +
                               epsilon_ * mass / (2 * side.total);
      const double lengthwise = by_height * 2 * half_length(side.bars[i]);
      slopes[i] = {2 * (moved * side.births[i] - moments.births[i]) - lengthwise,
                   2 * (moved * side.deaths[i] - moments.deaths[i]) + lengthwise};
    }
    return slopes;
  }

  const kernels::BarSumTable& kernels_ = *kernels::active().bar_sums;
  bool symmetric_;
  Side a_;
  Side b_;
  Monitor& monitor_;
  Index tasks_;
  bool stored_;
  bool stale_ = true;
  double epsilon_ = 0;
  Buffer<double> kernel_;
  Buffer<double> ceilings_;  // The rows' greatest scales.
  Buffer<double> sums_;
};

}  // namespace

EntropicCost entropic_cost(std::span<const RowBar> a, std::span<const RowBar> b, double epsilon,
                           const SinkhornOptions& options, Monitor& monitor) {
  EntropicCost alone;
  double tallest = 0;
  for (const auto& [bars, slopes] :
       {std::tie(a, alone.gradient_a), std::tie(b, alone.gradient_b)}) {
    for (const Bar bar : bars) {
      tallest = std::max(tallest, squared_height(bar));
      alone.value += squared_height(bar);
      slopes.push_back({bar.birth - bar.death, bar.death - bar.birth});
    }
  }
  if (a.empty() || b.empty()) return alone;

  Iteration iteration(a, b, monitor);
  int stages = 0;
  while (a.data() != b.data() && epsilon * std::pow(kCooling, stages) < tallest / 128) ++stages;
  for (; stages > 0; --stages) {
    iteration.set_epsilon(epsilon * std::pow(kCooling, stages));
    iteration.run(kRoundsPerStage, 1e-2);
  }
  iteration.set_epsilon(epsilon);
  const bool converged = iteration.run(options.max_iter, options.tol);
  EntropicCost cost = iteration.result();
  cost.converged = converged;
  return cost;
}

}  // namespace cofacet::detail

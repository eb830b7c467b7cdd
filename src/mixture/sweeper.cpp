#include "sweeper.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <numeric>
#include <utility>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>

namespace cofacet {
namespace {
/// Roughly the products below which waking a thread costs more than it saves.
constexpr double kThreadedWork = 5e5;
/// So many sums may always wait to be added.
constexpr Index kWaitingNumbers = 1 << 15;

/// Hands out tasks and adds their sums in order. No task starts more than `lead` after the oldest
/// that is unfinished, so the sums that wait behind a stalled thread take little memory.
class OrderedSums {
 public:
  OrderedSums(Index size, Index lead, std::vector<Buffer<double>>& slots)
      : totals_(size), slots_(slots), finished_(lead) {
    if (std::ssize(slots_) < lead) slots_.resize(lead);
  }

  /// Calls `body(task, sums)` for the next task, unless an earlier one has failed.
  template <class Body>
  void run_next(Monitor& monitor, const Body& body) {
    const Index lead = std::ssize(finished_);
    std::unique_lock lock(mutex_);
    const Index task = started_++;
    try {
      while (!changed_.wait_for(lock, std::chrono::milliseconds(50),
                                [&] { return failed_ || task < added_ + lead; })) {
        lock.unlock();
        monitor.poll();
        lock.lock();
      }
      if (failed_) return;
      lock.unlock();
      Buffer<double>& sums = slots_[task % lead];
      sums.assign(totals_.size(), 0.0);
      body(task, sums.data());
    } catch (...) {
      lock.lock();
      failed_ = true;
      changed_.notify_all();
      throw;
    }
    lock.lock();
    finished_[task % lead] = true;
    for (; finished_[added_ % lead]; finished_[added_++ % lead] = false) {
      std::ranges::transform(totals_, slots_[added_ % lead], totals_.begin(), std::plus());
    }
    changed_.notify_all();
  }

  [[nodiscard]] std::vector<double> totals() && { return std::move(totals_); }

 private:
  std::vector<double> totals_;
  std::vector<Buffer<double>>& slots_;
  std::vector<bool> finished_;
  Index started_ = 0;
  Index added_ = 0;
  bool failed_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace

std::vector<double> detail::BlockSweeper::run(const MixtureDensity& density, Index size,
                                              const Body& body,
                                              std::optional<std::span<const Index>> listed) {
  const Index d = density.cols();
  if (chunk_.rows.cols() != d) {
    reject("mixture: the rows must have ", d, " columns, got ", chunk_.rows.cols(), ".");
  }
  const Index count = listed ? std::ssize(*listed) : chunk_.rows.rows();
  const Index grain = kBlockRows * std::clamp<Index>(count / kBlockRows / 16, 1, 16);
  const Index tasks = ceil_div(count, grain);
  const double work =
      1.0 * count * density.outcomes() * (30 + d * (density.is_costly() ? d / 2 : 2));
  const int workers = work < kThreadedWork ? 1 : get_threads();
  if (std::ssize(blocks_) < workers) blocks_.resize(workers);

  const Index small_slots = std::min(tasks, kWaitingNumbers / std::max<Index>(size, 1));
  OrderedSums totals(size, std::max<Index>(2 * workers - 1, small_slots), sums_);
  parallel_for(tasks, workers, monitor_, [&](Index /*turn*/, int worker) {
    if (!blocks_[worker]) blocks_[worker] = std::make_unique<MixtureBlock>(monitor_);
    MixtureBlock& block = *blocks_[worker];
    totals.run_next(monitor_, [&](Index task, double* sums) {
      const Index end = std::min(count, (task + 1) * grain);
      for (Index begin = task * grain; begin < end; begin += kBlockRows) {
        block.load(chunk_, density, listed ? listed->data() : nullptr, begin,
                   std::min(end, begin + kBlockRows));
        body(block, begin, sums);
        if (work > 1e9) monitor_.poll();
      }
    });
  });
  return std::move(totals).totals();
}

RowAnswers detail::evaluate_rows(BlockSweeper& sweeper, const Mixture& mixture,
                                 RowQuestions asked) {
  const MixtureDensity density(mixture);
  const Index n = sweeper.chunk().rows.rows();
  const Index outcomes = density.outcomes();
  RowAnswers answers;
  answers.labels.resize(asked.labels ? n : 0);
  answers.log_densities.resize(asked.log_densities ? n : 0);
  answers.expressiveness.resize(asked.expressiveness ? n : 0);
  answers.probabilities.resize(asked.probabilities ? n * outcomes : 0);
  answers.imputed.resize(asked.imputed ? n * density.cols() : 0);
  sweeper.run(density, 0, [&](MixtureBlock& block, Index begin, double* /*sums*/) {
    block.expect();
    for (Index place = 0, row = begin; place < block.size(); ++place, ++row) {
      const Index winner = block.winner(place);
      if (asked.labels) answers.labels[row] = winner < density.gaussians() ? winner : -1;
      if (asked.log_densities) answers.log_densities[row] = block.log_density(place);
      if (asked.expressiveness) answers.expressiveness[row] = block.expressiveness(place);
      for (Index j = 0; asked.probabilities && j < outcomes; ++j) {
        answers.probabilities[row * outcomes + j] = block.shares(j)[place];
      }
    }
    if (asked.imputed) block.impute(&answers.imputed[begin * density.cols()]);
  });
  return answers;
}

RowAnswers evaluate(const Mixture& mixture, MatrixView rows, RowQuestions asked, Monitor& monitor) {
  detail::check_mixture(mixture);
  detail::BlockSweeper sweeper({rows}, monitor);
  return detail::evaluate_rows(sweeper, mixture, asked);
}

MixtureScore score(const Mixture& mixture, MatrixView rows, std::span<const double> weights,
                   Monitor& monitor) {
  detail::check_row_weights(weights, rows.rows());
  const double weight = weights.empty() ? static_cast<double>(rows.rows())
                                        : std::accumulate(weights.begin(), weights.end(), 0.0);
  if (weight == 0) reject("mixture: there are no rows to score, or every weight is zero.");
  MixtureMemo memo;
  const MixtureReply reply =
      answer({.step = MixtureStep::score, .mixture = mixture}, {rows, weights}, memo, monitor);
  return detail::score_of(mixture, reply.sums[detail::kLikelihood], weight);
}

}  // namespace cofacet

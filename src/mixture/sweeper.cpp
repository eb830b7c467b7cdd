#include "sweeper.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>

namespace cofacet {
namespace {
/// Roughly the products below which waking a thread costs more than it saves.
constexpr double kThreadedWork = 5e5;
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

  std::vector<double> totals(size);
  std::vector<Buffer<double>> waiting(size > 0 ? tasks : 0);
  Index merged = 0;
  std::mutex mutex;
  parallel_for(tasks, workers, monitor_, [&](Index task, int worker) {
    if (!blocks_[worker]) blocks_[worker] = std::make_unique<MixtureBlock>(monitor_);
    MixtureBlock& block = *blocks_[worker];
    Buffer<double> sums;
    if (const std::lock_guard lock(mutex); size > 0 && !spare_sums_.empty()) {
      sums = std::move(spare_sums_.back());
      spare_sums_.pop_back();
    }
    sums.resize(size);
    std::ranges::fill(sums, 0.0);
    const Index end = std::min(count, (task + 1) * grain);
    for (Index begin = task * grain; begin < end; begin += kBlockRows) {
      block.load(chunk_, density, listed ? listed->data() : nullptr, begin,
                 std::min(end, begin + kBlockRows));
      body(block, begin, sums.data());
      if (work > 1e9) monitor_.poll();
    }
    if (size == 0) return;
    const std::lock_guard lock(mutex);
    waiting[task] = std::move(sums);
    for (; merged < tasks && !waiting[merged].empty(); ++merged) {
      std::ranges::transform(totals, waiting[merged], totals.begin(), std::plus());
      spare_sums_.push_back(std::move(waiting[merged]));
    }
  });
  return totals;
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

#include "source.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <cofacet/core/errors.hpp>

namespace cofacet::detail {
namespace {

/// Sums of squares of wider columns could overflow.
constexpr double kWidest = 1e140;

[[noreturn]] void reject_replies() {
  reject(
      "mixture: the chunks changed during the fit. They are read many times, and must give the "
      "same rows each time.");
}

Index expected_sums(const MixtureRequest& request) {
  const bool has_moments =
      request.step >= MixtureStep::assign && request.step != MixtureStep::score;
  const Index parts = request.step == MixtureStep::split ? 2 : 1;
  return kMomentsStart + (has_moments ? parts * MomentLayout(request.mixture).size() : 0);
}

}  // namespace

MixtureSource::MixtureSource(const MixtureChunk& chunk, Monitor& monitor)
    : monitor_(monitor), sweeper_(std::in_place, chunk, monitor) {
  check_row_weights(chunk.weights, chunk.rows.rows());
  take_survey();
}

MixtureSource::MixtureSource(ChunkMap chunks, Monitor& monitor)
    : monitor_(monitor), chunks_(std::move(chunks)) {
  take_survey();
}

void MixtureSource::take_survey() {
  survey_ = sweeper_ ? answer_with(*sweeper_, {}, memo_) : chunks_({});
  if (survey_.sums.size() != kMomentsStart || survey_.sums[kRowCount] == 0 || cols() < 1) {
    reject("mixture: there are no rows or no columns to fit.");
  }
  if (std::ssize(survey_.low) != cols() || std::ssize(survey_.high) != cols()) reject_replies();
  starts_ = {0};
  for (const double count : survey_.listed) starts_.push_back(rows() + static_cast<Index>(count));
  if (rows() == 0) reject("mixture: every sample_weight is zero. Give some rows a weight above 0.");
  if (!(weight() < 1e20 && weight() > 1e-100)) {
    reject("mixture: sample_weight sums to ", weight(), ". Scale it to a mean near 1.");
  }
  for (Index col = 0; col < cols(); ++col) {
    if (width(col) < 0) {
      reject("mixture: column ", col, " is empty: all its values are NaN. Leave it out.");
    }
    if (width(col) > kWidest) {
      reject("mixture: column ", col, " spans ", width(col),
             ", so its variance would overflow. Scale it down.");
    }
  }
}

MixtureReply MixtureSource::send(const MixtureRequest& request) {
  if (sweeper_) return answer_with(*sweeper_, request, memo_);
  monitor_.poll();
  MixtureReply reply = chunks_(request);
  if (std::ssize(reply.sums) != expected_sums(request) || reply.n_features != cols() ||
      reply.sums[kRowCount] != survey_.sums[kRowCount]) {
    reject_replies();
  }
  return reply;
}

std::vector<double> MixtureSource::ask(const MixtureRequest& request) { return send(request).sums; }

MixtureScore MixtureSource::score(const Mixture& mixture) {
  const double likelihood = ask({.step = MixtureStep::score, .mixture = mixture})[kLikelihood];
  return score_of(mixture, likelihood, weight());
}

BlockSweeper& MixtureSource::sample(Index size, std::uint64_t seed) {
  if (sample_) return *sample_;
  if (sweeper_ && size >= rows() && rows() == sweeper_->chunk().rows.rows()) return *sweeper_;
  size = std::min(size, rows());
  sample_rows_ =
      send({.step = MixtureStep::sample, .starts = starts_, .sample_size = size, .seed = seed})
          .listed;
  const Index d = cols();
  if (std::ssize(sample_rows_) != size * (d + 1)) reject_replies();
  for (Index row = 0; row < size; ++row) {
    const double* listed = &sample_rows_[row * (d + 1)];
    sample_weights_.push_back(listed[d]);
    if (row > 0) std::copy(listed, listed + d, &sample_rows_[row * d]);
  }
  return sample_.emplace(MixtureChunk{{sample_rows_.data(), size, d}, sample_weights_}, monitor_);
}

}  // namespace cofacet::detail

#include "homology/rips/band_sweep.hpp"

#include <array>
#include <cmath>

#include <cofacet/core/threads.hpp>

#include "core/nesting.hpp"
#include "homology/rips/empty_links.hpp"
#include "homology/rips/link_walker.hpp"

namespace cofacet::detail {
namespace {

constexpr Index kShortestRound = 1024;
constexpr Index kLongestRoundPerWorker = 16384;
constexpr Index kStretchesPerWorker = 8;
constexpr Index kMostRecordsPerRound = 1 << 22;

/// Each worker needs a copy of the graph, and the copies should stay small beside the keys.
int worker_count(Index vertices) {
  const double affordable = std::max(16.0, 0x1p28 / LinkWalker::bytes(vertices));
  return static_cast<int>(std::min<double>(threads_on_hand(), affordable));
}

class BandSweep {
 public:
  BandSweep(EdgeFiltration& filtration, Reduction& reduction, Monitor& monitor)
      : filtration_(filtration),
        dense_(dynamic_cast<const DenseFiltration*>(&filtration)),
        reduction_(reduction),
        monitor_(monitor),
        sample_(filtration.sample_keys()),
        last_key_(std::min(filtration.final_edge().key, kAbsent - 1)),
        workers_(worker_count(filtration.size())) {
    parallel_for(
        std::ssize(workers_), static_cast<int>(workers_.size()), monitor,
        [&](Index w, int) { workers_[w].walker.reset(filtration.size(), reduction.max_dim()); });
  }

  void run() {
    monitor_.begin("matching edges", edges_below(kAbsent));
    for (Key low = 0; low <= last_key_;) {
      const Key high = end_of_band(low);
      load_band(low, high);
      walk_band();
      low = high + 1;
      if (low > last_key_) break;
      const Key next = can_skip() && !reduction_.top_alive() ? skip_quiet_edges(low) : low;
      if (next <= last_key_) prepare_graphs(next, next == low);
      monitor_.advance(edges_below(next) - edges_below(low));
      low = next;
    }
  }

 private:
  struct Worker {
    LinkWalker walker;
    Index position = 0;  // The walker holds the band's edges before this one.
    Buffer<kernels::Step> steps;
  };

  struct alignas(64) Stretch {
    CriticalCells cells;
  };

  /// Edges that are walked at once, in stretches of equal length.
  struct Round {
    Index begin = 0;
    Index end = 0;
    Index stretch = 1;
    int picks = 0;
    std::vector<Stretch> found;
    [[nodiscard]] Index stretches() const { return ceil_div(end - begin, stretch); }
  };

  /// In degree 1, nothing happens between the last loop's end and the next edge with no link.
  [[nodiscard]] bool can_skip() const { return dense_ != nullptr && reduction_.max_dim() == 1; }

  [[nodiscard]] Index edges_below(Key key) const {
    const auto sampled = std::ranges::lower_bound(sample_.keys, key) - sample_.keys.begin();
    return std::llround(static_cast<double>(sampled) * sample_.weight);
  }

  /// Each band costs a pass over all keys, but a short one may let the rest be skipped.
  [[nodiscard]] Key end_of_band(Key low) const {
    const Index n = filtration_.size();
    const Index pairs = dense_ != nullptr ? n * n / 2 : edges_below(kAbsent);
    Index edges = std::max<Index>(1 << 21, pairs / 24);
    if (can_skip()) edges = std::min(edges, std::max({pairs / 32, 16 * n, walked_ / 2}));
    const auto place = static_cast<std::size_t>(static_cast<double>(edges_below(low) + edges) /
                                                std::max(sample_.weight, 1.0));
    return place < sample_.keys.size() ? std::max(low, sample_.keys[place]) : last_key_;
  }

  void load_band(Key low, Key high) {
    // Early vertices have more later neighbours, so their groups are smaller.
    const Index n = filtration_.size();
    parts_.resize(std::min<Index>(ceil_div(n, 64), 8 * std::ssize(workers_)));
    const auto count = static_cast<double>(parts_.size());
    const auto first_vertex = [&](Index part) {
      const double after = std::sqrt(1 - static_cast<double>(part) / count);
      return static_cast<Vertex>(n - std::llround(static_cast<double>(n) * after));
    };
    const Index expected = (edges_below(high + 1) - edges_below(low)) / std::ssize(parts_);
    parallel_for(std::ssize(parts_), get_threads(), monitor_, [&](Index part, int /*worker*/) {
      auto edges = std::move(parts_[part]);
      edges.clear();
      edges.reserve(expected + expected / 4 + n);
      for (Vertex u = first_vertex(part), end = first_vertex(part + 1); u < end; ++u) {
        filtration_.collect(u, low, high, edges);
        if (u % 16 == 0) monitor_.poll();
      }
      parts_[part] = std::move(edges);
    });
    merge_and_sort_words(parts_, band_, monitor_);
    order_ties();
  }

  void order_ties() {
    const std::vector<Index> cuts = cuts_between_keys(band_);
    parallel_for(std::ssize(cuts) - 1, get_threads(), monitor_, [&](Index i, int /*worker*/) {
      filtration_.order_ties({&band_[cuts[i]], band_.data() + cuts[i + 1]}, monitor_,
                             [&](std::uint64_t word) {
                               const Edge edge = unpack_edge(word);
                               return filtration_.fine_key(edge.u, edge.v);
                             });
    });
  }

  /// While one round is reduced the next is walked, on the guess that top cells stay as needed or
  /// needless as they are. If a top class starts unforeseen, the walk goes back to it.
  void walk_band() {
    const auto workers = static_cast<int>(workers_.size());
    Round* walking = &rounds_[0];
    Round* reducing = &rounds_[1];
    reducing->begin = reducing->end = 0;
    while (reducing->begin < std::ssize(band_)) {
      walking->begin = reducing->end;
      walking->end = std::min(std::ssize(band_), walking->begin + round_length_);
      walking->stretch = ceil_div(round_length_, kStretchesPerWorker * workers);
      walking->picks = reduction_.max_dim() - (reduction_.top_alive() ? 0 : 1);
      walking->found.resize(kStretchesPerWorker * workers);
      Index reached = 0;
      parallel_for(1 + walking->stretches(), workers, monitor_, [&](Index task, int worker) {
        if (task == 0) {
          reached = reduce(*reducing);
        } else {
          walk_stretch(*walking, task - 1, workers_[worker]);
        }
      });
      monitor_.advance(reached - reducing->begin);
      Index records = 0;
      for (Index i = 0; i < walking->stretches(); ++i) {
        records += walking->found[i].cells.record_count();
      }
      round_length_ =
          records > kMostRecordsPerRound
              ? ceil_div(round_length_, 2)
              : std::min(round_length_ + round_length_ / 2 + 1, kLongestRoundPerWorker * workers);
      if (reached < reducing->end ||
          (walking->picks < reduction_.max_dim() && reduction_.top_alive())) {
        walking->begin = walking->end = reached;
        round_length_ = kShortestRound;
      }
      std::swap(walking, reducing);
    }
    walked_ += std::ssize(band_);
  }

  void seek(Worker& worker, Index position) const {
    for (Index i = std::min(position, worker.position); i < std::max(position, worker.position);
         ++i) {
      const Edge edge = unpack_edge(band_[i]);
      worker.walker.toggle(edge.u, edge.v);
    }
    worker.position = position;
  }

  void walk_stretch(Round& round, Index number, Worker& worker) const {
    const Index begin = round.begin + number * round.stretch;
    const auto words = std::span(band_).subspan(begin, std::min(round.stretch, round.end - begin));
    seek(worker, begin);
    worker.steps.resize(words.size());
    std::ranges::transform(words, worker.steps.begin(), [](std::uint64_t word) {
      const Edge edge = unpack_edge(word);
      return kernels::Step{static_cast<std::uint16_t>(edge.u), static_cast<std::uint16_t>(edge.v)};
    });
    CriticalCells& cells = round.found[number].cells;
    cells.clear();
    const auto apexes = worker.walker.walk(
        {.edges = worker.steps, .names = {}, .key = [&](Index i) { return high_half(words[i]); }},
        round.picks, cells, monitor_);
    worker.position += std::ssize(words);
    if (round.picks > 0) return filtration_.set_apexes(worker.steps, apexes);
    // No loop is alive, so no label will be asked for but a new loop's own.
    for (const auto& group : cells.groups()) {
      filtration_.set_apexes({&worker.steps[group.step], 1}, {&apexes[group.step], 1});
    }
  }

  /// Returns the position up to which the round's cells were enough.
  Index reduce(const Round& round) {
    for (Index i = 0; i < round.stretches(); ++i) {
      const CriticalCells& cells = round.found[i].cells;
      for (std::size_t group = 0; group < cells.groups().size(); ++group) {
        reduction_.attach(cells, group);
        if (round.picks < reduction_.max_dim() && reduction_.top_alive()) {
          return round.begin + i * round.stretch + cells.groups()[group].step + 1;
        }
      }
    }
    return round.end;
  }

  /// Takes the merges before the next edge that may start a loop, and returns that edge's key.
  Key skip_quiet_edges(Key low) {
    if (!empty_links_) empty_links_ = find_empty_links(*dense_, low, monitor_);
    if (!empty_links_) return low;
    const auto& edges = *empty_links_;
    for (auto next = std::ranges::lower_bound(edges, low, {}, high_half); next != edges.end();
         ++next) {
      const Edge edge = unpack_edge(*next);
      const bool tied = next + 1 != edges.end() && high_half(next[1]) == edge.key;
      if (tied || !reduction_.merge(edge)) return edge.key;
    }
    return kAbsent;
  }

  /// Brings every worker's graph to the edges below `low`.
  void prepare_graphs(Key low, bool follows_band) {
    const auto workers = static_cast<int>(workers_.size());
    if (follows_band) {
      parallel_for(workers, workers, monitor_,
                   [&](Index w, int /*worker*/) { seek(workers_[w], std::ssize(band_)); });
    } else {
      parallel_ranges(filtration_.size(), 64, monitor_, [&](Index begin, Index end) {
        for (Index u = begin; u < end; ++u) {
          LinkWalker& first = workers_[0].walker;
          kernels::active().mask_between(dense_->keys(u), dense_->words(), 0, low - 1,
                                         first.neighbours(u));
          first.neighbours(u)[u / kernels::kWordBits] |= kernels::Word{1} << u % kernels::kWordBits;
          for (int w = 1; w < workers; ++w) {
            std::copy_n(first.neighbours(u), dense_->words(), workers_[w].walker.neighbours(u));
          }
        }
      });
    }
    for (Worker& worker : workers_) worker.position = 0;
  }

  EdgeFiltration& filtration_;
  const DenseFiltration* dense_;
  Reduction& reduction_;
  Monitor& monitor_;
  EdgeFiltration::KeySample sample_;
  Key last_key_;
  std::vector<Worker> workers_;
  std::vector<Buffer<std::uint64_t>> parts_;
  Buffer<std::uint64_t> band_;
  std::array<Round, 2> rounds_;
  Index round_length_ = kShortestRound;
  Index walked_ = 0;
  std::optional<Buffer<std::uint64_t>> empty_links_;
};

}  // namespace

void sweep_bands(EdgeFiltration& filtration, Reduction& reduction, Monitor& monitor) {
  BandSweep(filtration, reduction, monitor).run();
}

}  // namespace cofacet::detail

#include "homology/rips/dense_filtration.hpp"

#include <array>
#include <atomic>
#include <limits>

#include <boost/container/small_vector.hpp>

#include <cofacet/core/random.hpp>
#include <cofacet/core/threads.hpp>

namespace cofacet::detail {
namespace {

using kernels::kPanel;
using kernels::kWordBits;
using kernels::Word;

/// The place of the pair u < v among all pairs of n.
Index place_of(Index n, Index u, Index v) { return u * n - (u + 1) * (u + 2) / 2 + v; }

}  // namespace

DenseFiltration::DenseFiltration(MetricSpace space, std::vector<Index> rows, double threshold,
                                 double typical, Monitor& monitor)
    : EdgeFiltration(std::move(rows)),
      space_(std::move(space)),
      stride_((words() | 1) * kWordBits),  // Odd, so that a column spreads over the cache.
      keys_(size() * stride_),
      apexes_(size() * (size() - 1) / 2) {
  monitor.begin("computing distances", size());
  threshold = std::min(threshold, std::numeric_limits<double>::max());
  std::visit([&](const auto& form) { fill(form, threshold, typical, monitor); }, space_);
  move_centre_first(monitor);
  for (Index u = 0; u < size(); ++u) {
    keys_[u * stride_ + u] = kAbsent;
    std::fill_n(keys_.data() + u * stride_ + size(), stride_ - size(), kAbsent);
  }
  if (size() < 2) return;
  Edge last = edge(0, 1);
  for (Vertex v = 2; v < size(); ++v) {
    if (before(last, edge(0, v))) last = edge(0, v);
  }
  if (last.key != kAbsent) final_edge_ = last;
}

void DenseFiltration::fill(const PointCloud& cloud, double threshold, double typical,
                           Monitor& monitor) {
  const PointCloud shuffled = cloud.select(rows_);
  const PointPanels panels(shuffled);
  const double bound = cloud.reduce(threshold);
  typical = cloud.reduce(typical);
  // In few dimensions, computing a distance again is quicker than copying it across the diagonal.
  const bool mirror = cloud.dimension() > 12;
  if (cloud.dimension() >= 100) low_bits_.resize(apexes_.size());
  const Index block_rows = mirror ? kPanel : 4;
  const Index block_panels = mirror ? 4 : 32;
  const Index width = block_panels * kPanel;
  std::atomic<bool> exact = true;
  parallel_ranges(size(), mirror ? kPanel : 2 * kPanel, monitor, [&](Index begin, Index end) {
    alignas(64) std::array<double, 4 * kPanel * kPanel> block;
    bool lossless = true;
    for (Index top = begin; top < end; top += block_rows) {
      const Index rows = std::min(block_rows, end - top);
      for (Index first = mirror ? top / kPanel : 0; first < panels.count(); first += block_panels) {
        const Index last = std::min(panels.count(), first + block_panels);
        panels.reduced(shuffled.coordinates(top), rows, first, last, block.data(), width);
        Key* corner = &keys_[top * stride_ + first * kPanel];
        for (Index r = 0; r < rows; ++r) {
          lossless &= kernels::active().quantize(&block[r * width], (last - first) * kPanel,
                                                 typical, bound, corner + r * stride_);
        }
        for (Index u = top; u < top + rows && !low_bits_.empty(); ++u) {
          for (Index v = std::max(u + 1, first * kPanel); v < std::min(size(), last * kPanel);
               ++v) {
            const double value = block[(u - top) * width + v - first * kPanel];
            low_bits_[place_of(size(), u, v)] = low_half(std::bit_cast<std::uint64_t>(value));
          }
        }
        if (!mirror) continue;
        const Index stride = stride_;
        for (Index j = std::max(end, first * kPanel); j < std::min(size(), last * kPanel); ++j) {
          const Key* from = &keys_[top * stride + j];
          Key* to = &keys_[j * stride + top];
          for (Index r = 0; r < kPanel; ++r) to[r] = from[r * stride];
        }
        monitor.poll();
      }
    }
    if (!lossless) exact = false;
    monitor.advance(end - begin);
  });
  exact_keys_ = exact;
}

template <class ReadRow>
void DenseFiltration::fill_rows(double threshold, double typical, Monitor& monitor,
                                const ReadRow& read_row) {
  const Index n = size();
  Buffer<Vertex> vertex_of(n);
  for (Vertex v = 0; v < n; ++v) vertex_of[rows_[v]] = v;
  std::atomic<bool> exact = true;
  parallel_ranges(n, 32, monitor, [&](Index begin, Index end) {
    Buffer<double> distances(n);
    Buffer<Key> unshuffled(n);
    bool lossless = true;
    for (Index row = begin; row < end; ++row) {
      read_row(row, distances);
      lossless &=
          kernels::active().quantize(distances.data(), n, typical, threshold, unshuffled.data());
      std::ranges::transform(rows_, &keys_[vertex_of[row] * stride_],
                             [&](Index other) { return unshuffled[other]; });
    }
    if (!lossless) exact = false;
    monitor.advance(end - begin);
  });
  exact_keys_ = exact;
}

void DenseFiltration::fill(const DistanceMatrix& matrix, double threshold, double typical,
                           Monitor& monitor) {
  fill_rows(threshold, typical, monitor,
            [&](Index row, Buffer<double>& out) { matrix.read_row(row, out.data()); });
}

void DenseFiltration::fill(const DistanceGraph& graph, double threshold, double typical,
                           Monitor& monitor) {
  fill_rows(threshold, typical, monitor, [&](Index row, Buffer<double>& out) {
    std::ranges::fill(out, std::numeric_limits<double>::infinity());
    out[row] = 0;
    Index entry = graph.first_entry(row);
    for (const Vertex other : graph.neighbours(row)) out[other] = graph.length(entry++);
  });
}

void DenseFiltration::move_centre_first(Monitor& monitor) {
  constexpr Index kRows = 512;
  constexpr Index kStretch = 256;
  const Index n = size();
  std::vector<std::uint64_t> best(ceil_div(n, kRows), make_word(kAbsent, 0));
  parallel_ranges(n, kRows, monitor, [&](Index begin, Index end) {
    std::uint64_t& least = best[begin / kRows];
    for (auto u = static_cast<Vertex>(begin); u < end; ++u) {
      Key reach = 0;
      for (Index j = 0; j < n && reach < high_half(least); j += kStretch) {
        reach =
            std::max(reach, kernels::active().largest_key(keys(u) + j, std::min(kStretch, n - j)));
      }
      least = std::min(least, make_word(reach, u));
    }
  });
  const Index centre = centre_ = low_half(std::ranges::min(best));
  if (centre == 0) return;
  std::swap(rows_[0], rows_[centre]);
  std::swap_ranges(keys_.data(), keys_.data() + n, &keys_[centre * stride_]);
  for (Index u = 0; u < n; ++u) std::swap(keys_[u * stride_], keys_[u * stride_ + centre]);
}

std::uint64_t DenseFiltration::fine_key(Vertex u, Vertex v) const {
  // The first and the last key stand for wide ranges, which low bits cannot order.
  if (!low_bits_.empty() && key(u, v) != 0 && key(u, v) != kAbsent - 1) {
    const auto unmoved = [&](Vertex w) { return w == 0 ? centre_ : w == centre_ ? 0 : w; };
    const auto [first, second] = std::minmax({unmoved(u), unmoved(v)});
    return low_bits_[place_of(size(), first, second)];
  }
  const auto* cloud = std::get_if<PointCloud>(&space_);
  return std::bit_cast<std::uint64_t>(cloud != nullptr ? cloud->reduced(rows_[u], rows_[v])
                                                       : length(u, v));
}

double DenseFiltration::length(Vertex u, Vertex v) const {
  return distance_in(space_, rows_[u], rows_[v]);
}

Vertex DenseFiltration::apex(Vertex u, Vertex v) const {
  const std::uint16_t apex = apexes_[place_of(size(), u, v)];
  return apex == kernels::kNoApex ? kNoVertex : apex;
}

void DenseFiltration::set_apexes(std::span<const kernels::Step> edges,
                                 std::span<const std::uint16_t> apexes) {
  for (std::size_t i = 0; i < edges.size(); ++i) {
    apexes_[place_of(size(), edges[i].u, edges[i].v)] = apexes[i];
  }
}

void DenseFiltration::prefetch(Vertex u, Vertex v) const {
  __builtin_prefetch(keys(u) + v);
  __builtin_prefetch(&apexes_[place_of(size(), u, v)]);
}

Vertex DenseFiltration::next_common(std::span<const Vertex> clique, Vertex from, Edge now) const {
  boost::container::small_vector<const Key*, 16> rows;
  for (const Vertex member : clique) rows.push_back(keys(member));
  const Index end = words() * kWordBits;
  const Key bound = std::min(now.key, kAbsent - 1);
  for (Index next = from; next < size(); ++next) {
    next = kernels::active().first_common(rows.data(), std::ssize(rows), next, end, bound);
    const auto found = static_cast<Vertex>(next);
    const auto joined = [&](Vertex member) { return before(edge(member, found), now); };
    if (next < end && std::ranges::all_of(clique, joined)) return found;
  }
  return kNoVertex;
}

void DenseFiltration::collect(Vertex u, Key low, Key high, Buffer<std::uint64_t>& edges) const {
  // Integer distances often put most pairs at the final length, behind the centre's edges.
  if (exact_keys_ && u > 0 && high == final_edge_.key) {
    if (high == low) return;
    --high;
  }
  std::array<Word, ceil_div(kMostWalkVertices, kWordBits)> masks;
  const Index first = u / kWordBits;
  const Index count = words() - first;
  const Key* row = keys(u);
  kernels::active().mask_between(row + first * kWordBits, count, low, high, masks.data());
  masks[0] &= ~Word{0} << u % kWordBits;
  const Key last = final_edge_.key;
  std::size_t size = edges.size();
  edges.resize(size + count * kWordBits);
  std::uint64_t* out = edges.data();
  for (Index i = 0; i < count; ++i) {
    for (Word bits = masks[i]; bits != 0; bits &= bits - 1) {
      const Index v = (first + i) * kWordBits + std::countr_zero(bits);
      out[size] = pack_edge(row[v], u, v);
      if (row[v] != last || !before(final_edge_, {last, u, static_cast<Vertex>(v)})) ++size;
    }
  }
  edges.resize(size);
}

EdgeFiltration::KeySample DenseFiltration::sample_keys() const {
  Random random(0);
  return sample_of(size() * (size() - 1) / 2, [&] {
    const Key* row = keys(random.below(size()));
    return row[random.below(size())];
  });
}

}  // namespace cofacet::detail

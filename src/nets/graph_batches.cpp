#include "graph_batches.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>

namespace cofacet::detail {
namespace {

constexpr Index kMostEntries = std::numeric_limits<SparseIndex>::max();
constexpr double kLargestValue = 1e30;  // Leaves room for sums in single precision.
constexpr Index kFillBlock = 8;

void check_entries(Index entries) {
  if (entries > kMostEntries) {
    throw OutOfMemory(concat("A batch would pass ", entries, " messages, and the limit is ",
                             kMostEntries, ". Use smaller batches or graphs."));
  }
}

nn::Datum column_of(std::span<const float> values) {
  return MatrixView(values.data(), std::ssize(values), 1);
}

}  // namespace

GraphBatches::GraphBatches(std::span<const GraphView> graphs, GraphModel model,
                           const NodeEncoding& encoding, Monitor& monitor)
    : model_(model),
      width_(encoding.columns + (encoding.degree ? 1 : 0)),
      node_starts_{0},
      rows_(graphs.size()) {
  double bytes = 0;
  for (const GraphView& graph : graphs) {
    const Index nodes = std::clamp<Index>(graph.nodes, 0, kMostEntries);
    node_starts_.push_back(node_starts_.back() + nodes);
    bytes += 4.0 * static_cast<double>(nodes * (width_ + 3) + std::ssize(graph.edges));
  }
  require_memory(bytes, "the set of graphs");
  row_ends_.resize(node_starts_.back());
  means_.resize(node_starts_.back());
  features_.resize(node_starts_.back() * width_);
  monitor.begin("preparing the graphs", std::ssize(graphs));
  const int workers = get_threads();
  std::vector<SimpleEdges> simple(workers);
  for_each_graph(std::ssize(graphs), workers, monitor, [&](Index i, int worker) {
    add_edges(graphs[i], i, encoding, simple[worker]);
    if (encoding.columns > 0) add_features(graphs[i], i, encoding.columns);
  });
}

void GraphBatches::add_edges(const GraphView& graph, Index number, const NodeEncoding& encoding,
                             SimpleEdges& simple) {
  simple.assign(graph, number, graph.directed);
  const std::span<const Index> ends = simple.ends();
  const std::span<const double> weights = simple.weights();
  const SparseIndex loop = model_ == GraphModel::kDgcnn ? 1 : 0;
  const Index entries = loop * graph.nodes + (graph.directed ? 1 : 2) * simple.size();
  check_entries(entries);
  Rows& rows = rows_[number];
  rows.columns.resize(entries);
  if (!weights.empty()) rows.weights.assign(entries, 1);

  // Each row's place holds its length, then its start, and once it is filled its end.
  const Index first = node_starts_[number];
  const std::span<SparseIndex> next = std::span(row_ends_).subspan(first, graph.nodes);
  std::ranges::copy(simple.degrees(), next.begin());
  for (Index edge = 0; graph.directed && edge < simple.size(); ++edge) --next[ends[2 * edge]];
  for (SparseIndex node = 0, start = 0; node < graph.nodes; ++node) {
    if (loop == 1) rows.columns[start] = node;
    start += loop + std::exchange(next[node], start + loop);
  }
  std::vector<double> strengths(simple.degrees().begin(), simple.degrees().end());
  if (!weights.empty()) std::ranges::fill(strengths, 0);
  const auto send = [&](Index edge, Index from, Index to) {
    const SparseIndex place = next[to]++;
    rows.columns[place] = static_cast<SparseIndex>(from);
    if (!weights.empty()) rows.weights[place] = static_cast<float>(weights[edge]);
  };
  for (Index edge = 0; edge < simple.size(); ++edge) {
    send(edge, ends[2 * edge], ends[2 * edge + 1]);
    if (!graph.directed) send(edge, ends[2 * edge + 1], ends[2 * edge]);
  }
  for (std::size_t end = 0; end < 2 * weights.size(); ++end) {
    if ((strengths[ends[end]] += weights[end / 2]) > kLargestValue) {
      reject("Graph ", number, ": the weights at node ", ends[end], " add up to over ",
             kLargestValue, ". Scale them down.");
    }
  }

  for (Index node = 0, begin = 0; node < graph.nodes; begin = next[node++]) {
    auto sum = static_cast<float>(next[node] - begin);
    if (!weights.empty()) {
      sum = std::accumulate(rows.weights.data() + begin, rows.weights.data() + next[node], 0.F);
    }
    means_[first + node] = sum >= std::numeric_limits<float>::min() ? 1 / sum : 0;
    if (encoding.degree) {
      features_[(first + node + 1) * width_ - 1] =
          std::log(1 + static_cast<float>(strengths[node]));
    }
  }
  rows.squares = weights.empty() ? static_cast<float>(entries) : 0;
  for (const float weight : rows.weights) rows.squares += weight * weight;
}

void GraphBatches::add_features(const GraphView& graph, Index number, Index columns) {
  if (graph.nodes == 0) return;
  if (!graph.x || graph.x->cols() != columns) {
    reject("Graph ", number, " has ", graph.x ? graph.x->cols() : 0,
           " features for each node, but the net reads ", columns,
           ". Give every graph an x of the same columns, or use the degree as the feature.");
  }
  graph.x->visit([&](const auto* values) {
    float* row = features_.data() + node_starts_[number] * width_;
    for (Index node = 0; node < graph.nodes; ++node, row += width_) {
      for (Index j = 0; j < columns; ++j) {
        const double value = values[node * columns + j];
        if (!(std::abs(value) <= kLargestValue)) {
          reject("Graph ", number, ": x[", node, ", ", j, "] is ", value,
                 ", but features must be numbers within ", kLargestValue, " of 0.");
        }
        row[j] = static_cast<float>(value);
      }
    }
  });
}

void GraphBatches::measure(std::span<const Index> members, NodeEncoding& encoding) const {
  const auto each_row = [&](const auto& visit) {
    for (const Index graph : members) {
      for (Index node = node_starts_[graph]; node < node_starts_[graph + 1]; ++node) {
        const float* row = features_.data() + node * width_;
        for (Index j = 0; j < width_; ++j) visit(j, static_cast<double>(row[j]));
      }
    }
  };
  double count = 0;
  for (const Index graph : members) count += static_cast<double>(nodes(graph));
  std::vector<double> sums(width_);
  std::vector<double> off_binary(width_);
  each_row([&](Index j, double value) {
    sums[j] += value;
    off_binary[j] += std::abs(value * (1 - value));
  });
  encoding.shift.assign(width_, 0);
  encoding.scale.assign(width_, 1);
  if (std::ranges::all_of(off_binary, [](double off) { return off == 0; })) return;
  for (Index j = 0; j < width_; ++j) encoding.shift[j] = off_binary[j] > 0 ? sums[j] / count : 0;
  std::vector<double> squares(width_);
  each_row([&](Index j, double value) {
    squares[j] += (value - encoding.shift[j]) * (value - encoding.shift[j]);
  });
  constexpr double kRounding = 1e-7;
  for (Index j = 0; j < width_; ++j) {
    const double deviation = std::sqrt(squares[j] / count);
    if (off_binary[j] > 0 && deviation > kRounding * std::abs(encoding.shift[j])) {
      encoding.scale[j] = 1 / deviation;
    }
  }
}

void GraphBatches::rescale(const NodeEncoding& encoding) {
  for (Index j = 0; j < width_; ++j) {
    if (encoding.shift[j] == 0 && encoding.scale[j] == 1) continue;
    for (Index i = j; i < std::ssize(features_); i += width_) {
      features_[i] = static_cast<float>((features_[i] - encoding.shift[j]) * encoding.scale[j]);
    }
  }
}

void GraphBatches::append(Index graph, Index first_node, Index first_entry) {
  const Rows& rows = rows_[graph];
  const Index count = nodes(graph);
  const SparseIndex* ends = row_ends_.data() + node_starts_[graph];
  const float* means = means_.data() + node_starts_[graph];
  const auto moved_by = [](Index step) {
    return [step = static_cast<SparseIndex>(step)](SparseIndex index) { return index + step; };
  };
  std::copy_n(features_.data() + node_starts_[graph] * width_, count * width_,
              x_.data() + first_node * width_);
  std::transform(ends, ends + count, starts_.data() + first_node + 1, moved_by(first_entry));
  std::ranges::transform(rows.columns, columns_.data() + first_entry, moved_by(first_node));
  float* values = values_.data() + first_entry;
  if (model_ == GraphModel::kDiffPool) {
    std::copy_n(means, count, mean_.data() + first_node);
    std::fill_n(values, rows.columns.size(), 1.F);
  } else {
    // Whole blocks spare short rows a branch. Later rows overwrite what runs over.
    for (Index node = 0, at = 0; node < count; at = ends[node++]) {
      const float mean = means[node];
      for (; at < ends[node]; at += kFillBlock) std::fill_n(values + at, kFillBlock, mean);
    }
  }
  for (std::size_t i = 0; i < rows.weights.size(); ++i) values[i] *= rows.weights[i];
}

const nn::Feed& GraphBatches::batch(std::span<const Index> members, std::span<const Index> labels) {
  offsets_.assign(1, 0);
  Index entries = 0;
  for (const Index graph : members) {
    offsets_.push_back(offsets_.back() + nodes(graph));
    entries += std::ssize(rows_[graph].columns);
  }
  const Index total = offsets_.back();
  check_entries(std::max(entries, total));
  starts_.resize(total + 1);
  starts_[0] = 0;
  columns_.resize(entries);
  values_.resize(entries + kFillBlock);
  x_.resize(total * width_);
  mean_.resize(total);
  for (std::size_t i = 0; i < members.size(); ++i) {
    append(members[i], offsets_[i], starts_[offsets_[i]]);
  }

  nn::Feed& feed = labels.empty() ? for_scores_ : for_loss_;
  feed["x"] = MatrixView(x_.data(), total, width_);
  feed["graphs"] = nn::Datum::segments(std::span<const Index>(offsets_));
  feed["A"] = nn::Datum::sparse(total, starts_, columns_, {values_.data(), entries, 1});
  if (model_ == GraphModel::kDiffPool) feed["mean"] = column_of(mean_);
  if (labels.empty()) return feed;

  labels_.clear();
  squares_.clear();
  per_pair_.clear();
  for (const Index graph : members) {
    const auto size = static_cast<float>(std::max<Index>(nodes(graph), 1));
    labels_.push_back(labels[graph]);
    squares_.push_back(rows_[graph].squares);
    per_pair_.push_back(1 / (size * size));
  }
  feed["y"] = nn::Datum::indices(std::span<const Index>(labels_));
  if (model_ == GraphModel::kDiffPool) {
    feed["squares"] = column_of(squares_);
    feed["per_pair"] = column_of(per_pair_);
  }
  return feed;
}

}  // namespace cofacet::detail

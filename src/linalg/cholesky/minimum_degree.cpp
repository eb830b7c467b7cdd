#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "linalg/cholesky/ordering.hpp"

namespace cofacet::detail {
namespace {

using Node = SparseIndex;
constexpr Node kNone = -1;

/// A variable, which stands for `weight` rows with the same neighbours, or an element: the clique
/// that the elimination of a variable has left.
struct Record {
  Index start = 0;    ///< Of its list: a variable's elements, then its variables.
  Index stamp = 1;    ///< 0 for an element that another has absorbed.
  Node length = 0;    ///< Of the list.
  Node elements = 0;  ///< How many of those are elements.
  Node weight = 1;    ///< Negated within the newest element; 0 unless it is a variable.
  Node degree = 0;    ///< For an element, the weight of its variables.
  Node score = 0;     ///< The lowest is eliminated first.
  Node next = kNone;  ///< Among the variables of one score, or of one hash.
  Node previous = kNone;
  Node follower = kNone;  ///< The next row that is eliminated with it.
  Node last = kNone;      ///< The last of those.
};

class QuotientGraph {
 public:
  QuotientGraph(Pattern graph, std::span<Node> order)
      : order_(order),
        inner_(static_cast<Node>(order.size())),
        records_(graph.size()),
        by_score_(2 * Index{graph.size()} + 1, kNone),
        left_(graph.size()) {
    // Hubs would make each step slow, and belong at the end in any case.
    const auto crowded = static_cast<Index>(16 + 10 * std::sqrt(graph.size()));
    for (Node node = 0; node < graph.size(); ++node) {
      if (std::ssize(graph[node]) <= crowded) continue;
      records_[node].weight = 0;
      --left_;
      if (node < inner_) order_[order_.size() - ++hubs_] = node;
    }
    lists_.reserve(2 * graph.neighbors.size());
    for (Node node = 0; node < graph.size(); ++node) {
      Record& record = records_[node];
      if (record.weight == 0) continue;
      record.start = std::ssize(lists_);
      for (const Node other : graph[node]) {
        if (other != node && records_[other].weight != 0) lists_.push_back(other);
      }
      record.degree = record.length = static_cast<Node>(std::ssize(lists_) - record.start);
      record.last = node;
      if (node < inner_) link(node, 0);
    }
  }

  bool run(double max_flops, Monitor& monitor) {
    double flops = 0;
    for (Index work = 0; done_ + hubs_ < inner_;) {
      while (by_score_[least_] == kNone) ++least_;
      const Node pivot = by_score_[least_];
      const Index before = done_;
      unlink(pivot);
      emit(pivot);
      gather_clique(pivot);
      measure_elements();
      update_variables(pivot);
      merge_twins();
      finish_element(pivot);
      const double height = records_[pivot].degree;
      const auto width = static_cast<double>(done_ - before);
      flops += width * (height * (height + width) + width * width / 3);
      if (flops + height * height * height / 3 > max_flops) return false;
      work += 1 + std::ssize(clique_);
      if (work > 1 << 14) {
        monitor.poll();
        work = 0;
      }
    }
    return true;
  }

 private:
  [[nodiscard]] std::span<Node> list(const Record& record) {
    return {lists_.data() + record.start, static_cast<std::size_t>(record.length)};
  }

  /// `joined` of its neighbours form a clique already. The score is the root of the fill that
  /// eliminating it would add, with a discount for many rows (Rothberg and Eisenstat 1998).
  void link(Node node, double joined) {
    Record& record = records_[node];
    const double degree = record.degree;
    record.score = static_cast<Node>(
        2 * std::sqrt(std::max(degree * degree - joined * joined, 0.0) / std::sqrt(record.weight)));
    record.previous = kNone;
    record.next = std::exchange(by_score_[record.score], node);
    if (record.next != kNone) records_[record.next].previous = node;
    least_ = std::min(least_, record.score);
  }

  void unlink(Node node) {
    const Record& record = records_[node];
    if (record.next != kNone) records_[record.next].previous = record.previous;
    (record.previous != kNone ? records_[record.previous].next : by_score_[record.score]) =
        record.next;
  }

  void emit(Node node) {
    left_ -= std::abs(std::exchange(records_[node].weight, 0));
    for (; node != kNone; node = records_[node].follower) order_[done_++] = node;
  }

  /// Finds the variables next to the pivot, and absorbs its elements.
  void gather_clique(Node pivot) {
    clique_.clear();
    const auto take = [&](std::span<const Node> variables) {
      for (const Node node : variables) {
        Record& record = records_[node];
        if (record.weight <= 0) continue;
        record.weight = -record.weight;
        clique_.push_back(node);
        if (node < inner_) unlink(node);
      }
    };
    const Record& own = records_[pivot];
    for (const Node element : list(own).first(own.elements)) {
      if (std::exchange(records_[element].stamp, 0) != 0) take(list(records_[element]));
    }
    take(list(own).subspan(own.elements));
  }

  /// Leaves in `stamp - clock_` the weight that each nearby element has outside the clique.
  void measure_elements() {
    clock_ += std::ssize(records_) + 1;
    for (const Node node : clique_) {
      const Record& record = records_[node];
      for (const Node other : list(record).first(record.elements)) {
        Record& element = records_[other];
        const Index whole = element.stamp >= clock_ ? element.stamp : clock_ + element.degree;
        element.stamp = element.stamp == 0 ? 0 : whole + record.weight;
      }
    }
  }

  /// Prunes the lists of the clique, bounds its degrees outside itself, and hashes it.
  void update_variables(Node pivot) {
    Index buckets = 8;
    while (buckets < 2 * std::ssize(clique_)) buckets *= 2;
    by_hash_.assign(buckets, kNone);
    for (const Node node : clique_) {
      Record& record = records_[node];
      Node* const entries = lists_.data() + record.start;
      Index outside = 0;
      Index hash = 0;
      Node kept = 0;
      const auto keep_if_any = [&](Node other, Index weight) {
        const Index any = weight > 0;
        entries[kept] = other;
        kept += static_cast<Node>(any);
        outside += any * weight;
        hash += any * other;
      };
      for (Node i = 0; i < record.elements; ++i) {
        Record& element = records_[entries[i]];
        element.stamp = element.stamp > clock_ ? element.stamp : 0;
        keep_if_any(entries[i], element.stamp - clock_);
      }
      const Node elements = kept;
      for (Node i = record.elements; i < record.length; ++i) {
        keep_if_any(entries[i], records_[entries[i]].weight);
      }
      if (outside == 0 && node < inner_) {
        emit(node);
        continue;
      }
      // There is room: the list has lost the pivot or one of its elements.
      entries[kept] = entries[elements];
      entries[elements] = pivot;
      record.elements = elements + 1;
      record.length = kept + 1;
      record.degree = static_cast<Node>(std::min<Index>(record.degree, outside));
      if (node < inner_) record.next = std::exchange(by_hash_[hash & (buckets - 1)], node);
    }
    clock_ += std::ssize(records_) + 1;
  }

  /// Joins variables that have the same lists.
  void merge_twins() {
    for (const Node head : by_hash_) {
      for (Node node = head; node != kNone; node = records_[node].next) {
        Record& record = records_[node];
        bool stamped = false;
        for (Node* chain = &record.next; *chain != kNone;) {
          Record& twin = records_[*chain];
          const bool alike = twin.length == record.length && twin.elements == record.elements;
          if (alike && !std::exchange(stamped, true)) {
            ++clock_;
            for (const Node other : list(record)) records_[other].stamp = clock_;
          }
          if (alike && std::ranges::all_of(list(twin), [&](Node other) {
                return records_[other].stamp == clock_;
              })) {
            record.weight += std::exchange(twin.weight, 0);
            records_[std::exchange(record.last, twin.last)].follower = *chain;
            *chain = twin.next;
          } else {
            chain = &twin.next;
          }
        }
      }
    }
  }

  void finish_element(Node pivot) {
    Record& element = records_[pivot];
    element.start = std::ssize(lists_);
    element.degree = 0;
    for (const Node node : clique_) element.degree -= records_[node].weight;
    for (const Node node : clique_) {
      Record& record = records_[node];
      if (record.weight == 0) continue;
      record.weight = -record.weight;
      record.degree = static_cast<Node>(
          std::min<Index>(Index{record.degree} + element.degree, left_) - record.weight);
      if (node < inner_) link(node, element.degree - record.weight);
      lists_.push_back(node);
    }
    element.length = static_cast<Node>(std::ssize(lists_) - element.start);
  }

  std::span<Node> order_;
  Node inner_;
  Buffer<Record> records_;
  Buffer<Node> lists_;
  std::vector<Node> by_score_;
  std::vector<Node> by_hash_;
  std::vector<Node> clique_;
  Index left_;  // The weight of all variables.
  Index done_ = 0;
  Index hubs_ = 0;
  Index clock_ = 2;
  Node least_ = 0;
};

}  // namespace

bool minimum_degree(Pattern graph, std::span<SparseIndex> order, double max_flops,
                    Monitor& monitor) {
  return QuotientGraph(graph, order).run(max_flops, monitor);
}

}  // namespace cofacet::detail

#include "homology/rips/label_store.hpp"

#include <algorithm>

namespace cofacet::detail {

LabelStore::LabelStore(const ClassHistory& history, PrimeField field, ClassId ended, ClassId only,
                       Monitor& monitor)
    : history_(history),
      sums_(field),
      ended_(std::min(ended, history.ended())),
      only_(only),
      monitor_(monitor) {
  add_node({}, ended_);
  grow();
  for (ClassId id = 0; id < history.size(); ++id) {
    if (only == kNoClass ? history.turn(id) < ended_ : id != only) mark_ended(id);
  }
  while (oldest_ < history.size() && has_ended(oldest_)) ++oldest_;
}

void LabelStore::grow() {
  nodes_of_.resize(history_.size(), 0);
  ended_masks_.resize(sums_.block(history_.size()) + 1, 0);
}

void LabelStore::catch_up() {
  grow();
  for (; ended_ < history_.ended(); ++ended_) {
    const ClassId id = history_.ending(ended_).id;
    mark_ended(id);
    if (nodes_of_[id] != 0) write(nodes_[nodes_of_[id]], history_.row(ended_));
  }
  while (oldest_ < history_.size() && has_ended(oldest_)) ++oldest_;
}

std::uint32_t LabelStore::node_of(ClassId id) {
  if (nodes_of_[id] != 0) return nodes_of_[id];
  if (!has_ended(id)) {
    const Term itself = sums_.single(id);
    return nodes_of_[id] = add_node({&itself, 1}, ended_);
  }
  // A row holds only older classes, so that of a class older than `only_` comes to zero.
  const bool zero = only_ != kNoClass && (id < only_ || history_.turn(id) >= ended_);
  const Terms row = zero ? Terms() : history_.row(history_.turn(id));
  return row.empty() ? 0 : nodes_of_[id] = add_node(row, kNoClass);
}

std::uint32_t LabelStore::add_node(Terms terms, ClassId checked) {
  if (nodes_.size() == UINT32_MAX) throw std::bad_alloc();
  nodes_.push_back({{}, checked});
  write(nodes_.back(), terms);
  return static_cast<std::uint32_t>(nodes_.size() - 1);
}

void LabelStore::write(Node& node, Terms terms) {
  // Nodes are too small to be checked singly, so ask now and then whether there is room for more.
  constexpr int kCheckEvery = 24;
  const Index before = written_;
  if (terms.size() > node.terms.capacity()) written_ += std::ssize(terms) + 2;
  if (before >> kCheckEvery != written_ >> kCheckEvery) {
    require_memory(2.0 * sizeof(Term) * (1 << kCheckEvery), "the next step");
  }
  node.terms.assign(terms.begin(), terms.end());
}

// Rows are refreshed before they are used, so that a chain of them is followed only once.
void LabelStore::refresh(std::uint32_t node) {
  stale_.assign(1, node);
  for (Index visits = 1; !stale_.empty(); ++visits) {
    if (visits % 256 == 0) monitor_.poll();
    const std::uint32_t current = stale_.back();
    if (nodes_[current].checked == ended_) {
      stale_.pop_back();
      continue;
    }
    const Terms terms = nodes_[current].terms;
    rows_.clear();
    for (const Term term : terms) {
      const std::uint32_t ended = low_half(term) & ended_masks_[high_half(term)];
      if (ended == 0) continue;
      sums_.for_each(make_word(high_half(term), ended), [&](ClassId id, Coefficient times) {
        const std::uint32_t row = node_of(id);
        rows_.push_back({row, times});
        if (nodes_[row].checked != ended_ && !nodes_[row].terms.empty()) stale_.push_back(row);
      });
    }
    if (stale_.back() != current) continue;
    if (!rows_.empty()) {
      live_.resize(terms.size());
      std::size_t kept = 0;
      for (const Term term : terms) {
        live_[kept] = term & ~std::uint64_t{ended_masks_[high_half(term)]};
        kept += static_cast<std::size_t>(low_half(live_[kept]) != 0);
      }
      sums_.add({live_.data(), kept}, 1);
      for (const Label row : rows_) sums_.add(nodes_[row.node].terms, row.times);
      write(nodes_[current], sums_.take());
    }
    nodes_[current].checked = ended_;
    stale_.pop_back();
  }
}

/// Joins the multiples of one node, and drops zeros. Most sums cancel here, without arithmetic.
std::span<Label> LabelStore::simplify(std::span<Label> labels) {
  std::size_t kept = 0;
  for (const Label label : labels) {
    if (label.node == 0) continue;
    std::size_t same = 0;
    while (same < kept && labels[same].node != label.node) ++same;
    if (same == kept) {
      labels[kept++] = label;
    } else {
      labels[same].times = sums_.field().add(labels[same].times, label.times);
      if (labels[same].times == 0) labels[same] = labels[--kept];
    }
  }
  if (kept < 2) return labels.first(kept);
  std::size_t nonzero = 0;
  for (const Label label : labels.first(kept)) {
    if (nodes_[label.node].checked != ended_) refresh(label.node);
    if (!nodes_[label.node].terms.empty()) labels[nonzero++] = label;
  }
  return labels.first(nonzero);
}

Label LabelStore::sum(std::span<Label> labels) {
  labels = simplify(labels);
  if (labels.size() < 2) return labels.empty() ? Label() : labels[0];
  for (const Label label : labels) sums_.add(nodes_[label.node].terms, label.times);
  const Terms terms = sums_.take();
  return terms.empty() ? Label() : Label{add_node(terms, ended_), 1};
}

Terms LabelStore::evaluate(std::span<Label> labels) {
  labels = simplify(labels);
  if (labels.size() == 1 && nodes_[labels[0].node].checked != ended_) refresh(labels[0].node);
  for (const Label label : labels) sums_.add(nodes_[label.node].terms, label.times);
  return sums_.take();
}

}  // namespace cofacet::detail

#include "diagram/transport.hpp"

#include <algorithm>
#include <cmath>

namespace cofacet::detail {
namespace {

using kernels::kPanel;
constexpr Index kUnreached = -2;
constexpr Index kStart = -1;
constexpr Index kFewLeaves = 4;  // Among so few, a horizon rules out too little to pay.

}  // namespace

double MoveCost::to_diagonal(Bar bar) const {
  const double distance = half_length(bar) / between.unit * diagonal_factor;
  if (between.order == 1) return std::min(most, distance);
  return std::min(most,
                  between.order == 2 ? distance * distance : std::pow(distance, between.order));
}

Transport::Side::Side(const Piles& piles, const MoveCost& cost)
    : piles(piles),
      potentials(piles.tree),
      states(piles.size()),
      links(piles.first.back()),
      open(piles.tree.leaves()) {
  potentials.fill(0);
  for (Index pile = 0; pile < piles.size(); ++pile) {
    states[pile] = {cost.to_diagonal(piles.tree[pile]), piles.copies(pile), 0, kUnreached};
    open[pile / kPanel] |= 1U << pile % kPanel;
  }
}

Index Transport::Side::amount(Index pile, Index other) const {
  return std::ranges::find(links_of(pile), other, &Link::pile)->amount;
}

void Transport::Side::add(Index pile, Index other, Index amount) {
  State& state = states[pile];
  Link* const begin = &links[piles.first[pile]];
  Link* const link = std::ranges::find(begin, begin + state.links, other, &Link::pile);
  if (link == begin + state.links) begin[state.links++] = {other, 0};
  link->amount += amount;
  if (link->amount == 0) *link = begin[--state.links];
  if (state.spare == 0 || state.spare == amount) open[pile / kPanel] ^= 1U << pile % kPanel;
  state.spare -= amount;
}

Transport::Transport(const Piles& a, const Piles& b, const MoveCost& cost, Monitor& monitor)
    : cost_(cost), monitor_(monitor), a_(a, cost), b_(b, cost) {
  const Index leaves = std::max(a.tree.leaves(), b.tree.leaves());
  labels_.resize(leaves * kPanel);
  sources_.assign(leaves * kPanel, 0);
  least_.assign((leaves / kPanel + 1) * kPanel, kInfinity);
  slot_of_leaf_.assign(leaves, -1);
  leaf_of_slot_.resize(leaves);
  frontier_.labels = labels_.data();
  frontier_.sources = sources_.data();
  frontier_.least = least_.data();
  frontier_.slot_of_leaf = slot_of_leaf_.data();
  frontier_.leaf_of_slot = leaf_of_slot_.data();
}

void Transport::start_near(Transport& similar) { raise_to_limits(b_, similar.a_, false); }

void Transport::start_within(double largest) {
  for (Side* side : {&a_, &b_}) {
    for (Index pile = 0; pile < side->piles.size(); ++pile) {
      while (!side->links_of(pile).empty()) {
        const Link link = side->links_of(pile).front();
        side->add(pile, link.pile, -link.amount);
      }
    }
  }
  for (double& potential : b_.potentials.weights()) {
    potential = std::clamp(potential, -largest, largest);
  }
}

/// Gives each pile of `side` the greatest potential that those of `from` allow.
void Transport::raise_to_limits(Side& side, Side& from, bool match) {
  from.potentials.reweigh();
  Index hint = 0;
  for (Index pile = 0; pile < side.piles.size(); ++pile) {
    if (pile % 1024 == 1023) monitor_.poll();
    const Bar bar = side.piles.tree[pile];
    kernels::Labelled best{-1, side.states[pile].limit};
    if (from.piles.size() > 0) {
      best = search_.cheapest(from.potentials.field(), cost_.between, bar.birth, bar.death,
                              best.label, hint);
    }
    side.potentials.weights()[pile] = best.label;
    if (best.bar < 0) continue;
    hint = best.bar;
    const Index amount = std::min(side.states[pile].spare, from.states[best.bar].spare);
    if (!match || amount == 0) continue;
    side.add(pile, best.bar, amount);
    from.add(best.bar, pile, amount);
  }
}

bool Transport::solve(Index patience) {
  largest_guess_ = 0;
  for (const double potential : b_.potentials.weights()) {
    largest_guess_ = std::max(largest_guess_, std::abs(potential));
  }
  raise_to_limits(a_, b_, true);
  // A search unmatches no column, and stops at the first with a spare copy. So the second pass
  // leaves the rows of the first satisfied.
  return satisfy(a_, b_, patience) && satisfy(b_, a_, patience);
}

bool Transport::satisfy(Side& rows, Side& columns, Index patience) {
  columns.potentials.reweigh();
  frontier_.open = columns.open.data();
  const auto potentials = rows.potentials.weights();
  // In a sweep across the plane, the surplus of rows would pile up along the front.
  for (const Index row : Random(0).permutation(rows.piles.size())) {
    while (rows.states[row].spare > 0 && potentials[row] < rows.states[row].limit) {
      if (visits_ > patience) return false;
      search(rows, columns, row);
      augment(rows, columns, row);
      finish_search(rows, columns);
    }
  }
  return true;
}

/// Dijkstra's algorithm on cost less potentials. Looking only as far as paths tend to be long keeps
/// most leaves out of it; the horizon widens until it holds a whole path.
void Transport::search(Side& rows, Side& columns, Index start) {
  // Paths that tie but for rounding are common, and need not be told apart.
  const double noise = std::abs(rows.potentials.weights()[start]) * 0x1p-49;
  frontier_.shortest = kInfinity;
  frontier_.horizon = 4 * typical_length_ + noise + std::numeric_limits<double>::min();
  if (columns.piles.tree.leaves() <= kFewLeaves) frontier_.horizon = kInfinity;
  reach(rows, columns, {start, 0}, kStart);
  while (true) {
    const double enough = frontier_.shortest - noise;
    const auto [column, distance] = search_.settle(frontier_, std::min(frontier_.horizon, enough));
    if (column >= 0) {
      settled_columns_.push_back({column, distance});
      for (const Link& link : columns.links_of(column)) {
        if (rows.states[link.pile].via != kUnreached) continue;
        reach(rows, columns, {link.pile, distance}, column);
      }
    } else if (frontier_.horizon < enough) {
      frontier_.horizon = std::max(4 * frontier_.horizon, 2 * distance);
      for (const Visit row : reached_rows_) relax(rows, columns, row);
    } else {
      break;
    }
  }
  typical_length_ += (std::max(frontier_.shortest, 0.0) - typical_length_) / 4;
}

void Transport::reach(Side& rows, Side& columns, Visit row, Index via) {
  rows.states[row.pile].via = via;
  reached_rows_.push_back(row);
  const double slack = rows.states[row.pile].limit - rows.potentials.weights()[row.pile];
  if (row.distance + slack < frontier_.shortest) {
    frontier_.shortest = row.distance + slack;
    frontier_.end = -1;
    leaving_row_ = row.pile;
  }
  relax(rows, columns, row);
}

void Transport::relax(Side& rows, const Side& columns, Visit row) {
  if (++visits_ % 1024 == 0) monitor_.poll();
  const Bar bar = rows.piles.tree[row.pile];
  search_.relax(columns.potentials.field(), cost_.between, frontier_, bar.birth, bar.death,
                row.distance - rows.potentials.weights()[row.pile], row.pile);
}

void Transport::augment(Side& rows, Side& columns, Index start) {
  const Index end = frontier_.end;
  const Index last = end < 0 ? leaving_row_ : sources_[end];
  Index amount = rows.states[start].spare;
  if (end >= 0) amount = std::min(amount, columns.states[end].spare);
  for (Index row = last; row != start && amount > 1; row = sources_[rows.states[row].via]) {
    amount = std::min(amount, rows.amount(row, rows.states[row].via));
  }
  const auto add = [&](Index row, Index column, Index change) {
    rows.add(row, column, change);
    columns.add(column, row, change);
  };
  for (Index row = last, column = end;; row = sources_[column]) {
    const Index via = rows.states[row].via;
    if (via != kStart) add(row, via, -amount);
    if (column >= 0) add(row, column, amount);
    if (via == kStart) break;
    column = via;
  }
}

/// Moves the potentials so that the path costs nothing, and clears the search.
void Transport::finish_search(Side& rows, Side& columns) {
  const double length = frontier_.shortest;
  for (const auto [row, distance] : reached_rows_) {
    rows.potentials.weights()[row] += length - distance;
    rows.states[row].via = kUnreached;
  }
  if (frontier_.end < 0) rows.potentials.weights()[leaving_row_] = rows.states[leaving_row_].limit;
  for (const auto [column, distance] : settled_columns_) {
    columns.potentials.weights()[column] -= length - distance;
  }
  if (!settled_columns_.empty()) {
    search_.reweigh(columns.potentials.field(), leaf_of_slot_.data(), frontier_.slots);
  }
  for (Index slot = 0; slot < frontier_.slots; ++slot) {
    slot_of_leaf_[leaf_of_slot_[slot]] = -1;
    least_[slot] = kInfinity;
  }
  frontier_.slots = 0;
  reached_rows_.clear();
  settled_columns_.clear();
}

Partners Transport::partners() const {
  Partners partners(a_.piles.first.back(), -1);
  std::vector<Index> next = b_.piles.first;
  for (Index pile = 0; pile < a_.piles.size(); ++pile) {
    Index copy = a_.piles.first[pile];
    for (const Link& link : a_.links_of(pile)) {
      for (Index k = 0; k < link.amount; ++k) partners[copy++] = next[link.pile]++;
    }
  }
  return partners;
}

}  // namespace cofacet::detail

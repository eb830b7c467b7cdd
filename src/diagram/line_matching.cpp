#include "diagram/line_matching.hpp"

#include <functional>
#include <queue>
#include <utility>

namespace cofacet::detail {

// Sweep up the deaths. The least cost so far is a convex function of the surplus: the matched bars
// of `a` less those of `b`. Each bar adds a slope to it, that of matching a bar of `a` or of
// unmatching one of `b`. A gap between deaths costs its length times |surplus|, which lowers the
// slopes left of zero and raises the others. Those that end on the left are the steps to take.
Partners match_on_line(std::span<const RowBar> a, std::span<const RowBar> b,
                       double diagonal_factor) {
  using Slope = std::pair<double, Index>;  // Less what the gaps so far have added; and its bar.
  std::priority_queue<Slope> left;
  std::priority_queue<Slope, std::vector<Slope>, std::greater<>> right;
  const Index n = std::ssize(a);
  const Index m = std::ssize(b);
  for (Index i = 0, j = 0; i < n || j < m;) {
    if (j == m || (i < n && a[i].death <= b[j].death)) {
      const double half = half_length(a[i]);
      left.emplace((2 - diagonal_factor) * half, i++);
      right.emplace(left.top().first - 4 * half, left.top().second);
      left.pop();
    } else {
      const double half = half_length(b[j]);
      right.emplace((diagonal_factor - 2) * half, n + j++);
      left.emplace(right.top().first + 4 * half, right.top().second);
      right.pop();
    }
  }
  std::vector<bool> taken(n + m);
  for (; !left.empty(); left.pop()) taken[left.top().second] = true;
  Partners partners(n, -1);
  for (Index i = 0, j = 0; i < n; ++i) {
    if (!taken[i]) continue;
    while (taken[n + j]) ++j;
    partners[i] = j++;
  }
  return partners;
}

}  // namespace cofacet::detail

// The Morse matching inside the link of each new edge, on bitsets. See docs/method.md.

#include "entries.hpp"
#include "simd.hpp"

namespace cofacet::kernels::COFACET_ISA {
namespace {

constexpr Index kLineVectors = kLineWords / kWideLanes;
constexpr Index kVectorBits = kWideLanes * kWordBits;
constexpr Index kNone = -1;
constexpr int kStrikesAtOnce = 4;
constexpr int kBulkStrikes = 32;
constexpr int kApexTries = 32;
constexpr int kApexFinalists = 4;
constexpr Index kWorkBetweenPolls = 1 << 16;

/// `Lines` is the size of a set, or 0 if only the walk knows it.
template <Index Lines>
class Matcher {
 public:
  explicit Matcher(const LinkWalk& walk)
      : walk_(walk),
        width_(walk.lines * kLineVectors),
        adjacency_(reinterpret_cast<Words*>(walk.adjacency)),
        scratch_(reinterpret_cast<Words*>(walk.scratch)) {}

  void run() {
    for (step_ = 0; step_ < walk_.count; ++step_) {
      const Step edge = walk_.steps[step_];
      if (walk_.wanted == nullptr || walk_.wanted[step_] != 0) {
        if (Lines == 0 && step_ + 2 < walk_.count) prefetch(walk_.steps[step_ + 2]);
        count_work();
        walk_.apexes[step_] = static_cast<std::uint16_t>(match_edge(edge));
      }
      add(row(edge.u), edge.v);
      add(row(edge.v), edge.u);
    }
  }

 private:
  [[nodiscard]] Index width() const { return Lines != 0 ? Lines * kLineVectors : width_; }
  [[nodiscard]] Words* row(Index vertex) const { return adjacency_ + vertex * width(); }
  [[nodiscard]] Words* sets(int depth) const { return scratch_ + Index{3} * depth * width(); }
  static const Word* words(const Words* set) { return reinterpret_cast<const Word*>(set); }

  void prefetch(Step edge) const {
    const Index count = walk_.picks == 0 ? kLineVectors : smaller(width(), 4 * kLineVectors);
    for (Index i = 0; i < count; i += kLineVectors) {
      __builtin_prefetch(row(edge.u) + i);
      __builtin_prefetch(row(edge.v) + i);
    }
  }

  // Changing one word would stall the next load of the whole vector, so these change vectors.
  static Words single(Index vertex) {
    Words lanes{};
    for (Index lane = 0; lane < kWideLanes; ++lane) lanes[lane] = lane;
    const auto place = static_cast<Word>(vertex);
    return Words(lanes == place / kWordBits % kWideLanes) & (Word{1} << place % kWordBits);
  }
  static void add(Words* set, Index vertex) {
    set[static_cast<Word>(vertex) / kVectorBits] |= single(vertex);
  }
  static void remove(Words* set, Index vertex) {
    set[static_cast<Word>(vertex) / kVectorBits] &= ~single(vertex);
  }

  /// The first vertex of the set whose i-th vector is `vector(i)`, or kNone.
  template <class Source>
  [[nodiscard]] Index first_of(const Source& vector) const {
    // Where in a small set the first member lies is hard to predict, so look at all of it.
    constexpr Index kGroup = Lines != 0 ? Lines * kLineVectors : kLineVectors;
    for (Index group = 0; group < width(); group += kGroup) {
      Word lanes = 0;
      for (Index i = 0; i < kGroup; ++i) lanes |= nonzero(vector(group + i)) << i * kWideLanes;
      if (lanes == 0) continue;
      const auto word = static_cast<Word>(group * kWideLanes + lowest_bit(lanes));
      return static_cast<Index>(word) * kWordBits +
             lowest_bit(vector(static_cast<Index>(word / kWideLanes))[word % kWideLanes]);
    }
    return kNone;
  }
  [[nodiscard]] Index first(const Words* set) const {
    return first_of([set](Index i) { return set[i]; });
  }

  /// Writes a set whose i-th vector is `vector(i)`. Returns whether it has a member.
  template <class Source>
  bool assign(Words* set, const Source& vector) const {
    Words any{};
    for (Index i = 0, count = width(); i < count; ++i) any |= set[i] = vector(i);
    return nonzero(any) != 0;
  }

  /// Calls `visit` on the members in rising order while it returns true. Returns whether it did.
  template <class Source, class Visit>
  bool for_each(const Source& vector, const Visit& visit) const {
    for (Index i = 0; i < width(); ++i) {
      const Words members = vector(i);
      for (Word lanes = nonzero(members); lanes != 0; lanes &= lanes - 1) {
        const int lane = lowest_bit(lanes);
        for (Word bits = members[lane]; bits != 0; bits &= bits - 1) {
          if (!visit(i * kVectorBits + lane * kWordBits + lowest_bit(bits))) return false;
        }
      }
    }
    return true;
  }
  static auto stored(const Words* set) {
    return [set](Index i) { return set[i]; };
  }

  [[nodiscard]] Index count(const Words* set) const {
    Index members = 0;
    for (Index i = 0; i < width() * kWideLanes; ++i) members += __builtin_popcountll(words(set)[i]);
    return members;
  }

  void count_work() {
    work_ += width();
    if (work_ < kWorkBetweenPolls) return;
    work_ = 0;
    walk_.poll(walk_.context);
  }

  void emit(int picked) const { walk_.emit(walk_.context, step_, walk_.path, picked); }

  Index match_edge(Step edge) {
    const Words* u = row(edge.u);
    const Words* v = row(edge.v);
    const auto common = [&](Index i) { return u[i] & v[i]; };
    Index apex = first_of(common);
    if (apex == kNone) emit(0);
    if (apex == kNone || walk_.picks == 0) return apex;
    if (walk_.full_picks == 1) {
      list_components(0, common, apex);
      return apex;
    }
    Words* link = sets(0);
    assign(link, common);
    if (improve_apex(link, apex)) return apex;
    if (walk_.picks < walk_.full_picks) {
      if (match(0, walk_.picks, apex)) return apex;
      walk_.retract(walk_.context, step_);
    }
    match(0, walk_.full_picks, apex);
    return apex;
  }

  /// Looks for a vertex that is adjacent to the whole link, and returns whether there is one.
  /// Each miss rules out every candidate that misses the same vertex. Failing that, it leaves the
  /// best vertex tried in `apex`: the fewer lie outside its cone, the fewer cells are critical.
  bool improve_apex(const Words* link, Index& apex) const {
    Words* missed = sets(0) + width();
    Words* candidates = missed + width();
    const Words* remaining = link;
    Index tried[kApexTries];
    int tries = 0;
    while (tries < kApexTries) {
      const Words* near = row(tried[tries++] = apex);
      const Index witness = first_of([&](Index i) { return link[i] & ~near[i]; });
      if (witness == kNone) return true;
      const Words* around = row(witness);
      if (!assign(candidates, [&](Index i) { return remaining[i] & around[i]; })) break;
      remaining = candidates;
      apex = first(candidates);
    }
    // The later tries have passed more tests, so the best is likely among them.
    Index fewest = kNone;
    for (int t = larger(tries - kApexFinalists, 0); t < tries; ++t) {
      const Words* near = row(tried[t]);
      assign(missed, [&](Index i) { return link[i] & ~near[i]; });
      if (const Index misses = count(missed); fewest == kNone || misses < fewest) {
        fewest = misses;
        apex = tried[t];
      }
    }
    return false;
  }

  /// Lists the critical cliques of the first set of `depth`. The recursion is
  /// `picks` deep. With fewer than the full picks, it stops and returns false on
  /// finding a cell that has them all.
  bool match(int depth, int picks, Index apex) {
    count_work();
    const Words* set = sets(depth);
    if (depth + 1 == picks) return list_components(depth, stored(set), apex);
    Words* outside = sets(depth) + width();
    Words* cone = outside + width();
    const Words* near = row(apex);
    if (!assign(outside, [&](Index i) { return set[i] & ~near[i]; })) return true;
    assign(cone, [&](Index i) { return set[i] & near[i]; });
    Words* next = sets(depth + 1);
    return for_each(stored(outside), [&](Index picked) {
      walk_.path[depth] = static_cast<Vertex>(picked);
      const Words* around = row(picked);
      const bool any = assign(next, [&](Index i) { return cone[i] & around[i]; });
      add(cone, picked);
      if (!any) emit(depth + 1);
      return !any || match(depth + 1, picks, first(next));
    });
  }

  /// On the last level, cells in one connected component have homologous boundaries, so one cell
  /// for each component apart from the cone's spans them all.
  template <class Source>
  bool list_components(int depth, const Source& set, Index apex) {
    Words* outside = sets(depth) + width();
    Words* pending = outside + width();
    if (!strike_cone(set, apex, outside)) return true;

    // What is left may still hang on the cone, or on what was struck out.
    for_each(stored(outside), [&](Index vertex) {
      const Words* around = row(vertex);
      if (first_of([&](Index i) { return set(i) & ~outside[i] & around[i]; }) != kNone) {
        strike_component(vertex, outside, pending);
      }
      return true;
    });
    for (Index vertex = first(outside); vertex != kNone; vertex = first(outside)) {
      if (depth + 1 < walk_.full_picks) return false;
      walk_.path[depth] = static_cast<Vertex>(vertex);
      emit(depth + 1);
      strike_component(vertex, outside, pending);
    }
    return true;
  }

  /// Writes the part of the set that is adjacent neither to the apex nor to the first few members
  /// of its cone, and returns whether there is any. It takes several members at once, because
  /// whether one more is needed is hard to predict.
  template <class Source>
  bool strike_cone(const Source& set, Index apex, Words* outside) const {
    const Words* near = row(apex);
    if (!assign(outside, [&](Index i) { return set(i) & ~near[i]; })) return false;
    const Words* rows[kStrikesAtOnce];
    int taken = 0;
    bool any = true;
    const auto strike = [&] {
      any = assign(outside, [&](Index i) {
        Words rest = outside[i];
        for (const Words* around : rows) rest &= ~around[i];
        return rest;
      });
    };
    for (const Words*& around : rows) around = near;
    const bool ran_out = for_each([&](Index i) { return set(i) & near[i]; },
                                  [&](Index member) {
                                    rows[taken++ % kStrikesAtOnce] = row(member);
                                    if (taken % kStrikesAtOnce == 0) strike();
                                    return any && taken < kBulkStrikes;
                                  });
    if (ran_out && taken % kStrikesAtOnce != 0) strike();
    return any;
  }

  /// Removes from `set` all that is connected to `vertex` within it.
  void strike_component(Index vertex, Words* set, Words* pending) const {
    assign(pending, [](Index /*i*/) { return Words{}; });
    for (; vertex != kNone; vertex = first(pending)) {
      const Words* around = row(vertex);
      assign(pending, [&](Index i) { return pending[i] | (set[i] & around[i]); });
      if (!assign(set, [&](Index i) { return set[i] & ~around[i]; })) return;
      remove(pending, vertex);
    }
  }

  const LinkWalk walk_;
  const Index width_;
  Words* const adjacency_;
  Words* const scratch_;
  Index step_ = 0;
  Index work_ = 0;
};

}  // namespace

void match_links(const LinkWalk& walk) {
  switch (walk.lines) {
    case 1:
      return Matcher<1>(walk).run();
    case 2:
      return Matcher<2>(walk).run();
    case 4:
      return Matcher<4>(walk).run();
    case 8:
      return Matcher<8>(walk).run();
    default:
      return Matcher<0>(walk).run();
  }
}

}  // namespace cofacet::kernels::COFACET_ISA

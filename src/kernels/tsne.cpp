#include <cofacet/kernels/tsne.hpp>

#include "entries.hpp"
#include "lane_numbers.hpp"
#include "vector_math.hpp"

namespace cofacet::kernels::COFACET_ISA {
namespace {

constexpr int kParts = kMapLeaf / kFloatLanes;  // The vectors in a leaf.
constexpr Key kWholeLeaf = (1U << kMapLeaf) - 1;

template <int Axes>
constexpr Index kWidth = Axes == 2 ? 2 : 4;

/// To 12 bits or more, which is far finer than the tree.
Floats reciprocal(Floats x) {
#if defined(__AVX512F__)
  return _mm512_maskz_rcp14_ps(0xFFFF, x);
#elif defined(__AVX2__)
  return _mm256_rcp_ps(x);
#else
  return 1 / x;
#endif
}

void calibrate(const double* z, Index count, double entropy, double* weights) {
  constexpr double kLanesInOrder[] = {0, 1, 2, 3, 4, 5, 6, 7};
  double log_beta = 0;
  double low = -1e9;
  double high = 1e9;
  double total = 0;
  for (int step = 0; step < 100; ++step) {
    const double beta = __builtin_exp(log_beta);
    Doubles moments[3] = {};
    for (Index j = 0; j < count; j += kWideLanes) {
      const auto inside = load<Doubles>(kLanesInOrder) < static_cast<double>(count - j);
      const Doubles x = inside ? load<Doubles>(z + j) * beta : Doubles{};
      const Doubles weight = inside ? exponential(-x) : Doubles{};
      store(weights + j, weight);
      moments[0] += weight;
      moments[1] += weight * x;
      moments[2] += weight * x * x;
    }
    total = lane_sum(moments[0]);
    const double mean = lane_sum(moments[1]) / total;
    const double variance = lane_sum(moments[2]) / total - mean * mean;
    const double excess = __builtin_log(total) + mean - entropy;
    if (__builtin_fabs(excess) < 1e-5 || mean == 0) break;
    (excess > 0 ? low : high) = log_beta;
    // Newton's step, kept short and inside the bracket.
    log_beta += __builtin_fabs(excess) < variance ? excess / variance : excess > 0 ? 1 : -1;
    if (log_beta <= low || log_beta >= high) log_beta = (low + high) / 2;
  }
  for (Index j = 0; j < count; ++j) weights[j] *= 1 / total;
}

/// Two floats from each of the rows `columns[0]`, `columns[2]`, ... Plain loads outrun the
/// processors' gather instructions.
template <Index Width>
Words load_pairs(const float* points, const Vertex* columns) {
  const auto pair = [&](Index lane) { return load<double>(points + columns[2 * lane] * Width); };
#if defined(__AVX512F__)
  __m512d pairs = _mm512_set1_pd(pair(0));
#pragma GCC unroll 8
  for (Index lane = 1; lane < kWideLanes; ++lane) {
    const float* from = points + columns[2 * lane] * Width;
    // Compilers split the intrinsic into a load and a shuffle, of which fewer run at once.
    asm("vbroadcastsd %1, %0%{%2%}"
        : "+v"(pairs)
        : "m"(*reinterpret_cast<const float (*)[2]>(from)), "Yk"(static_cast<__mmask8>(1 << lane)));
  }
  return Words(pairs);
#elif defined(__AVX2__)
  return Words(Doubles{pair(0), pair(1), pair(2), pair(3)});
#else
  return Words(Doubles{pair(0), pair(1)});
#endif
}

/// Calls `use(p, 1 / t, y_i - y_j)` on the entries of row i, a vector at a time.
template <int Axes, class Use>
[[gnu::always_inline]] inline void for_each_entry(SparseAffinities p, const float* points, Index i,
                                                  const Use& use) {
  constexpr Word kLow = 0xFFFFFFFF;
  constexpr Index kAhead = 768;  // Large inputs come from main memory at every step.
  const auto [begin, end] = p.ranges[i];
  for (Index entry = begin; entry < end; entry += kFloatLanes) {
    __builtin_prefetch(p.columns + entry + kAhead);
    __builtin_prefetch(p.values + entry + kAhead);
    Floats apart[kWidth<Axes>];
    for (int axis = 0; axis < Axes; axis += 2) {
      const Words even = load_pairs<kWidth<Axes>>(points + axis, p.columns + entry);
      const Words odd = load_pairs<kWidth<Axes>>(points + axis, p.columns + entry + 1);
      apart[axis] = points[i * kWidth<Axes> + axis] - Floats((even & kLow) | odd << 32);
      apart[axis + 1] = points[i * kWidth<Axes> + axis + 1] - Floats(even >> 32 | (odd & ~kLow));
    }
    Floats inverse = spread(1.F);
    for (int axis = 0; axis < Axes; ++axis) inverse = fused(apart[axis], apart[axis], inverse);
    const auto inside = Ints(lane_numbers(0)) < static_cast<std::int32_t>(end - entry);
    use(inside ? load<Floats>(p.values + entry) : Floats{}, inverse, apart);
  }
}

template <int Axes>
void attract_in(SparseAffinities p, const float* points, Index begin, Index end, float* forces) {
  for (Index i = begin; i < end; ++i) {
    Floats sums[Axes] = {};
    for_each_entry<Axes>(p, points, i, [&](Floats values, Floats inverse, const Floats* apart) {
      const Floats weight = values * reciprocal(inverse);
      for (int axis = 0; axis < Axes; ++axis) sums[axis] = fused(weight, apart[axis], sums[axis]);
    });
    for (int axis = 0; axis < Axes; ++axis) forces[i * kWidth<Axes> + axis] = lane_sum(sums[axis]);
  }
}

template <int Axes>
double energy_in(SparseAffinities p, const float* points, Index begin, Index end) {
  double total = 0;
  for (Index i = begin; i < end; ++i) {
    Floats sum{};
    for_each_entry<Axes>(p, points, i, [&](Floats values, Floats inverse, const Floats* /*apart*/) {
      sum = fused(values, logarithm(inverse), sum);
    });
    total += lane_sum(sum);
  }
  return total;
}

/// A leaf's worth of points, and the repulsion that they have gathered.
template <int Axes>
struct Targets {
  explicit Targets(const float* points) {
    for (int axis = 0; axis < Axes; ++axis) {
      for (int part = 0; part < kParts; ++part) {
        at[axis][part] = load<Floats>(points + axis * kMapLeaf + part * kFloatLanes);
      }
    }
  }

  /// Adds a source whose coordinates lie `stride` apart. `weigh(t, part)` multiplies by its mass.
  template <class Weigh>
  [[gnu::always_inline]] void add(const float* source, Index stride, const Weigh& weigh) {
#pragma GCC unroll 4
    for (int part = 0; part < kParts; ++part) {
      Floats apart[Axes];
      Floats inverse = spread(1.F);
      for (int axis = 0; axis < Axes; ++axis) {
        apart[axis] = at[axis][part] - source[axis * stride];
        inverse = fused(apart[axis], apart[axis], inverse);
      }
      const Floats t = reciprocal(inverse);
      const Floats weighed = weigh(t, part);
      total[part] += weighed;
      for (int axis = 0; axis < Axes; ++axis) {
        force[axis][part] = fused(weighed * t, apart[axis], force[axis][part]);
      }
    }
  }

  Floats at[Axes][kParts];
  Floats force[Axes][kParts] = {};
  Floats total[kParts] = {};
};

/// A bit for each of the boxes from `low` to `high` that is too near to take the cell as one point.
template <int Axes>
Key too_near(const MapCell& cell, const float* low, const float* high) {
  Key bits = 0;
  for (int part = 0; part < kParts; ++part) {
    Floats squared{};
    for (int axis = 0; axis < Axes; ++axis) {
      const Index place = axis * kMapLeaf + part * kFloatLanes;
      const Floats centre = spread(cell.centre[axis]);
      const Floats gap =
          smaller(larger(centre, load<Floats>(low + place)), load<Floats>(high + place)) - centre;
      squared = fused(gap, gap, squared);
    }
    // Floats from +0 up are ordered as their bits are.
    bits |= at_most(Keys(spread(cell.reach)), Keys(squared)) << (part * kFloatLanes);
  }
  return ~bits;
}

/// Cells, each with a bit for every leaf of the group that it concerns.
struct CellList {
  Key* cells;
  Key* leaves;
  Index size = 0;

  /// Keeps it only if it concerns a leaf. A branch here would often be mispredicted.
  void offer(Key cell, Key bits) {
    cells[size] = cell;
    leaves[size] = bits;
    size += bits != 0;
  }

  void finish() const {
    for (Index i = 0; i < kWordBits; ++i) leaves[size + i] = 0;
  }

  /// Calls `visit(cell)` for those that concern one leaf, and counts them.
  template <class Visit>
  [[gnu::always_inline]] Index for_leaf(Index leaf, const Visit& visit) const {
    const Keys bit = Keys{} + (1U << leaf);
    Index count = 0;
    for (Index first = 0; first < size; first += kWordBits) {
      Word chosen = 0;
      for (Index i = 0; i < kWordBits; i += kKeyLanes) {
        chosen |= at_most(bit, load<Keys>(leaves + first + i) & bit) << i;
      }
      for (; chosen != 0; chosen &= chosen - 1, ++count) visit(cells[first + lowest_bit(chosen)]);
    }
    return count;
  }
};

template <int Axes>
double repel_group_in(const MapTree& tree, Index group, const float* boxes, const Vertex* rows,
                      Key* scratch, float* forces, Index* work) {
  const Index room = tree.cell_count + kWordBits;
  const auto list = [&](Index i) { return CellList{scratch + i * room, scratch + (i + 1) * room}; };
  CellList queue = list(0);
  CellList far = list(2);
  CellList near = list(4);
  const Index left = (tree.size + kMapLeaf - 1) / kMapLeaf - group * kMapLeaf;
  const Index leaves = left < kMapLeaf ? left : kMapLeaf;
  queue.offer(0, kWholeLeaf >> (kMapLeaf - leaves));
  for (Index next = 0; next < queue.size; ++next) {
    const Key number = queue.cells[next];
    const MapCell& cell = tree.cells[number];
    const Key opened = queue.leaves[next] & too_near<Axes>(cell, boxes, boxes + Axes * kMapLeaf);
    const Key direct = opened & -Key{cell.child == 0};
    const Key child = cell.child;
    far.offer(number, queue.leaves[next] ^ opened);
    near.offer(cell.first_leaf, direct);
    queue.offer(child, opened ^ direct);
    queue.offer(child + 1, opened ^ direct);
  }
  far.finish();
  near.finish();

  const auto size_of = [&](Index leaf) {
    return tree.size - leaf * kMapLeaf < kMapLeaf ? tree.size - leaf * kMapLeaf : kMapLeaf;
  };
  double total = 0;
  for (Index lane = 0; lane < leaves; ++lane) {
    const Index own = group * kMapLeaf + lane;
    Targets<Axes> targets(tree.leaves + own * Axes * kMapLeaf);
    *work += far.for_leaf(lane, [&](Key number) {
      const MapCell& cell = tree.cells[number];
      targets.add(cell.centre, 1, [&](Floats t, int /*part*/) { return t * cell.count; });
    });
    float self = 1;  // What each point has added for itself.
    *work += kMapLeaf * near.for_leaf(lane, [&](Key leaf) {
      const float* sources = tree.leaves + Index{leaf} * Axes * kMapLeaf;
      const auto count = static_cast<Key>(size_of(leaf));
      if (leaf != own) {
        for (Key j = 0; j < count; ++j) {
          targets.add(sources + j, kMapLeaf, [](Floats t, int /*part*/) { return t; });
        }
        return;
      }
      self = 0;  // Subtracting it later would swamp the sum of a lonely point.
      for (Key j = 0; j < count; ++j) {
        targets.add(sources + j, kMapLeaf,
                    [&](Floats t, int part) { return lane_numbers(part) == j ? Floats{} : t; });
      }
    });
    float sums[Axes][kMapLeaf];
    const auto count = static_cast<Key>(size_of(own));
    for (int part = 0; part < kParts; ++part) {
      total += lane_sum(lane_numbers(part) < count ? targets.total[part] - self : Floats{});
      for (int axis = 0; axis < Axes; ++axis) {
        store(sums[axis] + part * kFloatLanes, targets.force[axis][part]);
      }
    }
    for (Index i = 0; i < count; ++i) {
      float* force = forces + rows[own * kMapLeaf + i] * kWidth<Axes>;
      for (int axis = 0; axis < Axes; ++axis) force[axis] = sums[axis][i];
    }
  }
  return total;
}

template <int Axes>
void repel_visitors_in(const MapTree& tree, const float* points, float* sums) {
  Targets<Axes> targets(points);
  const auto add = [&](const float* source, Index stride, float mass, Key bits) {
    targets.add(source, stride, [&](Floats t, int part) {
      return ((Keys{} + bits) >> lane_numbers(part) & 1) != 0 ? t * mass : Floats{};
    });
  };
  Key cells[64];  // The tree is balanced.
  Key lanes[64];
  CellList stack{cells, lanes};
  stack.offer(0, kWholeLeaf);
  while (stack.size > 0) {
    const MapCell& cell = tree.cells[cells[--stack.size]];
    const Key opened = lanes[stack.size] & too_near<Axes>(cell, points, points);
    add(cell.centre, 1, cell.count, lanes[stack.size] ^ opened);
    if (cell.child != 0) {
      stack.offer(cell.child, opened);
      stack.offer(cell.child + 1, opened);
    } else if (opened != 0) {
      const float* sources = tree.leaves + Index{cell.first_leaf} * Axes * kMapLeaf;
      for (int j = 0; j < static_cast<int>(cell.count); ++j) add(sources + j, kMapLeaf, 1, opened);
    }
  }
  for (int part = 0; part < kParts; ++part) {
    float* out = sums + part * kFloatLanes;
    for (int axis = 0; axis < Axes; ++axis) store(out + axis * kMapLeaf, targets.force[axis][part]);
    store(out + Axes * kMapLeaf, targets.total[part]);
  }
}

void attract(SparseAffinities p, const float* points, int axes, Index begin, Index end,
             float* forces) {
  (axes == 2 ? attract_in<2> : attract_in<3>)(p, points, begin, end, forces);
}

double attraction_energy(SparseAffinities p, const float* points, int axes, Index begin,
                         Index end) {
  return (axes == 2 ? energy_in<2> : energy_in<3>)(p, points, begin, end);
}

double repel_group(const MapTree& tree, Index group, const float* boxes, const Vertex* rows,
                   Key* scratch, float* forces, Index* work) {
  const auto repel = tree.axes == 2 ? repel_group_in<2> : repel_group_in<3>;
  return repel(tree, group, boxes, rows, scratch, forces, work);
}

void repel_visitors(const MapTree& tree, const float* points, float* sums) {
  (tree.axes == 2 ? repel_visitors_in<2> : repel_visitors_in<3>)(tree, points, sums);
}

}  // namespace

constinit const TsneTable kTsne = {
    .calibrate = calibrate,
    .attract = attract,
    .attraction_energy = attraction_energy,
    .repel_group = repel_group,
    .repel_visitors = repel_visitors,
};

}  // namespace cofacet::kernels::COFACET_ISA

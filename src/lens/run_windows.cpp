#include "lens/call.hpp"

namespace cofacet::nn::detail {
namespace {

kernels::WindowJob job_of(Op op) {
  if (op == Op::patches) return kernels::WindowJob::patches;
  return op == Op::window_max ? kernels::WindowJob::maximum : kernels::WindowJob::mean;
}

template <class Real>
kernels::Sweep sweep_of(const Call<Real>& call) {
  const ValueShape& in = *call.in(0).shape;
  return {.height = in.height,
          .width = in.width,
          .channels = in.cols,
          .window_height = call.number(0),
          .window_width = call.number(1),
          .stride_down = call.number(2),
          .stride_across = call.number(3),
          .pad_top = call.number(4),
          .pad_left = call.number(6),
          .out_height = call.step.shape.height,
          .out_width = call.step.shape.width};
}

/// Calls `body(sweep, start of an image, start of its result)`.
template <class Real, class Body>
void for_images(const Call<Real>& call, const Body& body) {
  const kernels::Sweep sweep = sweep_of(call);
  const Index pixels = sweep.height * sweep.width;
  const Index result = sweep.out_height * sweep.out_width * call.out.cols();
  const Index work =
      vectors_in(2 * call.out.rows() * sweep.window_height * sweep.window_width, sweep.channels);
  for_blocks(call.in(0).rows() / pixels, work, call.monitor, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) body(sweep, i * pixels * sweep.channels, i * result);
  });
}

/// A product with patches that are never written out: the kernel reads each where it lies in the
/// padded images, which `forward` leaves in the notes. It works on groups of images, which have
/// enough pixels to keep the kernel busy.
template <class Real>
class Convolution {
 public:
  explicit Convolution(const Call<Real>& call)
      : call_(call),
        sweep_(sweep_of(call)),
        line_((sweep_.width + call.number(6) + call.number(7)) * sweep_.channels),
        padded_size_((sweep_.height + call.number(4) + call.number(5)) * line_),
        image_size_(sweep_.height * sweep_.width * sweep_.channels),
        pixels_(sweep_.out_height * sweep_.out_width),
        depth_(call.in(1).rows()),
        cols_(call.out.cols()),
        images_(call.out.rows() / pixels_),
        group_(ceil_div(kGroupPixels, pixels_)),
        work_(vectors_in(call.out.rows() * (depth_ + 16) / 2, cols_)),
        corners_(room(call.work.offsets, group_ * pixels_ + depth_)),
        cells_(corners_ + group_ * pixels_) {
    Index* next = corners_;
    for (Index image = 0; image < group_; ++image) {
      for (Index i = 0; i < sweep_.out_height; ++i) {
        const Index start = image * padded_size_ + i * sweep_.stride_down * line_;
        for (Index j = 0; j < sweep_.out_width; ++j) {
          *next++ = start + j * sweep_.stride_across * sweep_.channels;
        }
      }
    }
    for (Index i = 0; i < sweep_.window_height; ++i) {
      for (Index j = 0; j < sweep_.window_width * sweep_.channels; ++j) *next++ = i * line_ + j;
    }
  }

  void forward() const {
    if (padded_size_ != image_size_) room(call_.out.notes, images_ * padded_size_);
    const kernels::Finish<Real> finishing = Entrywise<Real>::finishing(call_, call_.step.finishing);
    Real* const out = call_.out.value;
    for_blocks(
        images_, work_, call_.monitor,
        [&](Index begin, Index end) {
          for (Index first = begin; first < end; first += group_) {
            const Index last = std::min(end, first + group_);
            for (Index image = first; image < last && padded_size_ != image_size_; ++image)
              pad(image);
            call_.kernels.dense_product({.a = {padded() + first * padded_size_, 0, 0},
                                         .b = {call_.in(1).value, cols_, 1},
                                         .out = out + first * pixels_ * cols_,
                                         .out_step = cols_,
                                         .rows = (last - first) * pixels_,
                                         .depth = depth_,
                                         .cols = cols_,
                                         .accumulate = false,
                                         .row_offsets = corners_,
                                         .col_offsets = cells_});
            if (call_.step.finishing.any()) {
              call_.kernels.finish(finishing, out, out, first * pixels_, last * pixels_);
            }
          }
        },
        group_);
  }

  /// The groups are shared out among parts, each with scratch space of its own.
  void reverse() const {
    Slot<Real>& x = call_.in(0);
    Slot<Real>& weight = call_.in(1);
    const Index groups = ceil_div(images_, group_);
    const Index parts = std::min({groups, work_ / cofacet::detail::kThreadedWork + 1, kMostParts});
    const Index patch_size = x.gradient != nullptr ? group_ * pixels_ * depth_ : 0;
    Real* const sums = room(call_.work.first, parts * weight.size());
    Real* const patches = room(call_.work.second, parts * patch_size);
    const bool accumulates = x.gradient != nullptr && x.accumulates();
    for_blocks(parts, work_, call_.monitor, [&](Index begin, Index end) {
      for (Index part = begin; part < end; ++part) {
        const Index start = groups * part / parts;
        for (Index group = start; group < groups * (part + 1) / parts; ++group) {
          const Index first = group * group_;
          const Index count = std::min(group_, images_ - first);
          if (weight.gradient != nullptr) {
            pull_into_weight(first, count, sums + part * weight.size(), group > start);
          }
          if (x.gradient != nullptr)
            pull_into_images(first, count, patches + begin * patch_size, accumulates);
          call_.monitor.poll();
        }
      }
    });
    if (weight.gradient != nullptr)
      call_.kernels.add_rows(sums, parts, weight.size(), 1, weight.sum());
  }

 private:
  static constexpr Index kGroupPixels = 96;
  static constexpr Index kMostParts = 16;

  [[nodiscard]] const Real* padded() const {
    return padded_size_ == image_size_ ? call_.in(0).value : call_.out.notes.data();
  }

  void pad(Index image) const {
    const Index run = sweep_.width * sweep_.channels;
    Real* to = call_.out.notes.data() + image * padded_size_;
    std::fill_n(to, padded_size_, Real{0});
    to += sweep_.pad_top * line_ + sweep_.pad_left * sweep_.channels;
    for (Index i = 0; i < sweep_.height; ++i) {
      std::copy_n(call_.in(0).value + image * image_size_ + i * run, run, to + i * line_);
    }
  }

  void pull_into_weight(Index first, Index count, Real* sums, bool accumulate) const {
    call_.kernels.dense_product({.a = {padded() + first * padded_size_, 0, 0},
                                 .b = {call_.out.gradient + first * pixels_ * cols_, cols_, 1},
                                 .out = sums,
                                 .out_step = cols_,
                                 .rows = depth_,
                                 .depth = count * pixels_,
                                 .cols = cols_,
                                 .accumulate = accumulate,
                                 .row_offsets = cells_,
                                 .col_offsets = corners_});
  }

  void pull_into_images(Index first, Index count, Real* patches, bool accumulate) const {
    call_.kernels.dense_product({.a = {call_.out.gradient + first * pixels_ * cols_, cols_, 1},
                                 .b = {call_.in(1).value, 1, cols_},
                                 .out = patches,
                                 .out_step = depth_,
                                 .rows = count * pixels_,
                                 .depth = cols_,
                                 .cols = depth_,
                                 .accumulate = false});
    for (Index i = 0; i < count; ++i) {
      call_.kernels.unslide(kernels::WindowJob::patches, sweep_, nullptr, nullptr,
                            patches + i * pixels_ * depth_,
                            call_.in(0).gradient + (first + i) * image_size_, accumulate);
    }
  }

  const Call<Real>& call_;
  kernels::Sweep sweep_;
  Index line_;  // The numbers in a line of a padded image.
  Index padded_size_;
  Index image_size_;
  Index pixels_;  // Of the result of one image.
  Index depth_;
  Index cols_;
  Index images_;
  Index group_;
  Index work_;
  Index* corners_;  // Where each patch of a group starts.
  Index* cells_;    // Where each number of a patch lies, from there.
};

}  // namespace

template <class Real>
void Windows<Real>::forward(const Call<Real>& call) {
  if (call.step.convolves) return Convolution(call).forward();
  for_images(call, [&](const kernels::Sweep& sweep, Index from, Index to) {
    call.kernels.slide(job_of(call.step.op), sweep, call.in(0).value + from, call.out.value + to);
  });
}

template <class Real>
void Windows<Real>::reverse(const Call<Real>& call) {
  if (call.step.convolves) return Convolution(call).reverse();
  Slot<Real>& x = call.in(0);
  const bool accumulates = x.accumulates();
  for_images(call, [&](const kernels::Sweep& sweep, Index from, Index to) {
    call.kernels.unslide(job_of(call.step.op), sweep, x.value + from, call.out.value + to,
                         call.out.gradient + to, x.gradient + from, accumulates);
  });
}

template struct Windows<float>;
template struct Windows<double>;

}  // namespace cofacet::nn::detail

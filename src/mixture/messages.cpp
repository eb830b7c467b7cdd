#include <algorithm>
#include <type_traits>

#include <cofacet/core/errors.hpp>
#include <cofacet/mixture/chunks.hpp>

namespace cofacet {
namespace {

/// These change with the layout of the messages or of the moments in them.
constexpr std::uint64_t kRequestTag = 0x6366'6d78'7271'0001;
constexpr std::uint64_t kReplyTag = 0x6366'6d78'7270'0001;

template <class Item>
concept Plain = std::is_arithmetic_v<Item> || std::is_enum_v<Item>;

[[noreturn]] void reject_message() {
  reject(
      "mixture: a message is damaged, or comes from another version of cofacet. Install the "
      "same version on every worker.");
}

class Packer {
 public:
  explicit Packer(std::uint64_t tag) { (*this)(tag); }

  void operator()(Plain auto value) { append(std::span(&value, 1)); }
  template <Plain Item>
  void operator()(const std::vector<Item>& items) {
    (*this)(Index{std::ssize(items)});
    append(std::span(items));
  }
  void operator()(const Matrix& matrix) {
    (*this)(matrix.rows());
    (*this)(matrix.cols());
    append(matrix.values());
  }

  std::string bytes;

 private:
  void append(auto items) {
    if (items.empty()) return;
    bytes.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
  }
};

class Unpacker {
 public:
  Unpacker(std::string_view bytes, std::uint64_t tag) : bytes_(bytes) {
    std::uint64_t found = 0;
    (*this)(found);
    if (found != tag) reject_message();
  }

  void operator()(Plain auto& value) { take(std::span(&value, 1)); }
  template <Plain Item>
  void operator()(std::vector<Item>& items) {
    items.resize(take_count(1));
    take(std::span(items));
  }
  void operator()(Matrix& matrix) {
    const Index rows = take_count(1);
    matrix = Matrix(rows, take_count(std::max<Index>(rows, 1)));
    take(matrix.values());
  }

 private:
  Index take_count(Index factor) {
    Index count = 0;
    (*this)(count);
    if (count < 0 || count > std::ssize(bytes_) / 8 / factor) reject_message();
    return count;
  }
  void take(auto items) {
    if (items.size_bytes() > bytes_.size()) reject_message();
    std::copy_n(bytes_.begin(), items.size_bytes(), reinterpret_cast<char*>(items.data()));
    bytes_.remove_prefix(items.size_bytes());
  }

  std::string_view bytes_;
};

void transfer(auto& archive, auto&... fields) { (archive(fields), ...); }

/// Densities do not read the covariances, so they stay behind.
void transfer_request(auto& archive, auto& request) {
  for (auto* mixture : {&request.mixture, &request.anchor}) {
    transfer(archive, mixture->covariance_type, mixture->weights, mixture->means,
             mixture->whiteners, mixture->noise_weight, mixture->noise_widths,
             mixture->noise_centre);
  }
  transfer(archive, request.step, request.centres, request.cut, request.cut_row, request.fill,
           request.starts, request.sample_size, request.seed);
}

void transfer_reply(auto& archive, auto& reply) {
  transfer(archive, reply.n_features, reply.sums, reply.low, reply.high, reply.listed);
}

}  // namespace

std::string to_bytes(const MixtureRequest& request) {
  Packer packer(kRequestTag);
  transfer_request(packer, request);
  return std::move(packer.bytes);
}

std::string to_bytes(const MixtureReply& reply) {
  Packer packer(kReplyTag);
  transfer_reply(packer, reply);
  return std::move(packer.bytes);
}

MixtureRequest request_from_bytes(std::string_view bytes) {
  Unpacker unpacker(bytes, kRequestTag);
  MixtureRequest request;
  transfer_request(unpacker, request);
  if (request.step > MixtureStep::lazy ||
      request.mixture.covariance_type > CovarianceType::spherical ||
      request.anchor.covariance_type > CovarianceType::spherical) {
    reject_message();
  }
  return request;
}

MixtureReply reply_from_bytes(std::string_view bytes) {
  Unpacker unpacker(bytes, kReplyTag);
  MixtureReply reply;
  transfer_reply(unpacker, reply);
  return reply;
}

}  // namespace cofacet

// Times cofacet::rips on a file of raw float64 points, and prints the best time and the bars as
// JSON. The rule for repeats comes from the caller, who applies it to every contender.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include <cofacet/homology/rips.hpp>

namespace {

std::vector<double> read_points(const std::filesystem::path& path, int columns) {
  const auto bytes = std::filesystem::file_size(path);
  if (columns < 1 || bytes % (sizeof(double) * static_cast<std::size_t>(columns)) != 0) {
    throw std::invalid_argument(path.string() + " does not hold rows of " +
                                std::to_string(columns) + " float64 values");
  }
  std::vector<double> values(bytes / sizeof(double));
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(bytes))) {
    throw std::runtime_error("cannot read " + path.string());
  }
  return values;
}

void print_json(double seconds, const auto& result, int max_dim) {
  std::cout.precision(std::numeric_limits<double>::max_digits10);
  std::cout << R"({"timer_seconds": )" << seconds << R"(, "persistence": [)";
  for (int degree = 0; degree <= max_dim; ++degree) {
    std::cout << (degree > 0 ? ", " : "") << R"({"bars": [)";
    const char* separator = "";
    for (const auto& bar : result.bars(degree)) {
      std::cout << separator << '[' << bar.birth << ", ";
      if (std::isinf(bar.death)) {
        std::cout << "null]";
      } else {
        std::cout << bar.death << ']';
      }
      separator = ", ";
    }
    std::cout << "]}";
  }
  std::cout << "]}\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 7) {
    std::cerr << "usage: rips_timer FILE COLUMNS MAX_DIM THRESHOLD REPEAT_SECONDS MAX_RUNS\n";
    return 2;
  }
  const int columns = std::stoi(argv[2]);
  const int max_dim = std::stoi(argv[3]);
  const double threshold = std::stod(argv[4]);
  const double repeat_seconds = std::stod(argv[5]);
  const std::size_t max_runs = std::stoul(argv[6]);
  const std::vector<double> values = read_points(argv[1], columns);
  const cofacet::MatrixView points(values.data(), std::ssize(values) / columns, columns);

  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  while (true) {
    const auto start = Clock::now();
    const auto result = cofacet::rips(points, {.max_dim = max_dim, .threshold = threshold});
    times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    if (times.size() >= max_runs || std::reduce(times.begin(), times.end()) >= repeat_seconds) {
      print_json(std::ranges::min(times), result, max_dim);
      return 0;
    }
  }
} catch (const std::exception& error) {
  std::cerr << "rips_timer: " << error.what() << '\n';
  return 1;
}

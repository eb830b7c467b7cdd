#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include <boost/test/unit_test.hpp>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/memory.hpp>
#include <cofacet/core/threads.hpp>

namespace cofacet {
namespace {

/// Keeps every thread busy until the work is stopped.
void work_until_stopped(Monitor& monitor) {
  parallel_for(4, 4, monitor, [&](Index /*task*/, int /*worker*/) {
    while (true) monitor.poll();
  });
}

BOOST_AUTO_TEST_CASE(nested_and_concurrent_loops_run_each_task_once) {
  std::vector<std::atomic<int>> runs(2500);
  const auto loop = [&] {
    Monitor monitor;
    parallel_for(50, 4, monitor, [&](Index outer, int /*worker*/) {
      parallel_for(50, 4, monitor,
                   [&](Index inner, int /*worker*/) { ++runs[outer * 50 + inner]; });
    });
  };
  std::thread other(loop);
  loop();
  other.join();
  BOOST_CHECK(std::ranges::all_of(runs, [](const auto& count) { return count == 2; }));
}

BOOST_AUTO_TEST_CASE(running_tasks_never_share_a_worker_number) {
  Monitor monitor;
  std::atomic<int> clashes = 0;
  for (const int workers : {6, 2, 3}) {
    std::vector<std::atomic<bool>> busy(workers);
    parallel_for(300, workers, monitor, [&](Index /*task*/, int worker) {
      if (busy.at(worker).exchange(true)) ++clashes;
      std::this_thread::yield();
      busy[worker] = false;
    });
  }
  BOOST_TEST(clashes.load() == 0);
}

BOOST_AUTO_TEST_CASE(a_failed_allocation_in_a_worker_reaches_the_caller) {
  Monitor monitor;
  std::atomic<bool> tried = false;
  const auto body = [&](Index /*task*/, int worker) {
    if (worker == 0) {
      while (!tried) std::this_thread::yield();
    } else {
      tried = true;
      const Buffer<char> too_much(std::size_t{1} << 50);
    }
  };
  BOOST_CHECK_EXCEPTION(parallel_for(2, 2, monitor, body), OutOfMemory, [](const auto& error) {
    return std::string(error.what()).find("1125899.91 GB") != std::string::npos;
  });
}

BOOST_AUTO_TEST_CASE(the_callback_stops_all_threads) {
  const auto caller = std::this_thread::get_id();
  Monitor refusing([&](const Progress& /*now*/) { return std::this_thread::get_id() != caller; });
  BOOST_CHECK_THROW(work_until_stopped(refusing), Cancelled);
  Monitor throwing([](const Progress& /*now*/) -> bool { throw std::range_error("mine"); });
  BOOST_CHECK_THROW(work_until_stopped(throwing), std::range_error);
}

BOOST_AUTO_TEST_CASE(progress_is_the_finished_share_of_the_stage) {
  Progress seen{};
  Monitor monitor([&](const Progress& now) {
    seen = now;
    return false;
  });
  monitor.begin("counting", 8);
  BOOST_CHECK_THROW((monitor.advance(2), work_until_stopped(monitor)), Cancelled);
  BOOST_TEST(seen.stage == "counting");
  BOOST_TEST(seen.fraction == 0.25);
}

}  // namespace
}  // namespace cofacet

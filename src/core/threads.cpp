#include <cofacet/core/threads.hpp>

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

#include <cofacet/core/errors.hpp>

#include "core/nesting.hpp"

namespace cofacet {
namespace {

constexpr int kMostThreads = 1024;

thread_local bool serving_pool = false;

/// One parallel loop.
class Job {
 public:
  Job(Index tasks, Monitor& monitor, const std::function<void(Index, int)>& body)
      : tasks_(tasks), monitor_(monitor), body_(body) {}

  void work(int worker) {
    guard([&] {
      for (Index task = next_++; task < tasks_; task = next_++) {
        monitor_.poll();
        body_(task, worker);
      }
    });
  }
  void poll() {
    guard([&] { monitor_.poll(); });
  }
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
    if (cancelled_) throw Cancelled();
  }

 private:
  // Cancelled is kept apart: it is often the echo of another thread's exception, which says more.
  template <class Action>
  void guard(const Action& action) {
    try {
      action();
      return;
    } catch (const Cancelled&) {
      cancelled_ = true;
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
    next_ = tasks_;
  }

  Index tasks_;
  Monitor& monitor_;
  const std::function<void(Index, int)>& body_;
  std::atomic<Index> next_ = 0;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

/// Waits a little without sleeping, because loops often follow each other within microseconds.
template <class Condition>
void spin_until(const Condition& condition) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (!condition() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

/// The pool's mutex is held for nanoseconds, while waking from a sleep on it takes microseconds.
void acquire(std::unique_lock<std::mutex>& lock) {
  spin_until([&] { return lock.try_lock(); });
  if (!lock.owns_lock()) lock.lock();
}

class Pool {
 public:
  /// Runs the job on this thread, and on up to `helpers` others unless they are busy.
  void run(Job& job, int helpers) {
    if (busy_.exchange(true)) return job.work(0);
    std::unique_lock lock(mutex_, std::defer_lock);
    acquire(lock);
    start_threads(helpers);
    job_ = &job;
    seats_ = helpers;
    ++generation_;
    lock.unlock();
    posted_.notify_all();
    serving_pool = true;
    job.work(0);
    serving_pool = false;
    acquire(lock);
    seats_ = 0;
    lock.unlock();
    spin_until([&] { return working_ == 0; });
    acquire(lock);
    while (!left_.wait_for(lock, std::chrono::milliseconds(20), [&] { return working_ == 0; })) {
      lock.unlock();
      job.poll();
      lock.lock();
    }
    busy_ = false;
  }

 private:
  void start_threads(int count) noexcept {
    try {
      for (; threads_ < count; ++threads_) std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {
      return;  // The system allows no more threads, so the work runs on fewer.
    }
  }

  [[noreturn]] void serve() {
    serving_pool = true;
    for (Index seen = 0;;) {
      spin_until([&] { return generation_ != seen; });
      std::unique_lock lock(mutex_, std::defer_lock);
      acquire(lock);
      posted_.wait(lock, [&] { return generation_ != seen; });
      seen = generation_;
      if (seats_ == 0) continue;
      const int worker = seats_--;
      Job& job = *job_;
      ++working_;
      lock.unlock();
      job.work(worker);
      acquire(lock);
      --working_;
      left_.notify_one();
    }
  }

  std::atomic<bool> busy_ = false;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable left_;
  std::atomic<Index> generation_ = 0;
  std::atomic<int> working_ = 0;
  Job* job_ = nullptr;
  int seats_ = 0;
  int threads_ = 0;
};

// A pool is never destroyed, as its threads outlive main. A forked child has none of them, and
// perhaps a locked mutex, so it abandons its copy.
std::atomic<Pool*> shared_pool = nullptr;
std::atomic<int> chosen_threads = 0;
[[maybe_unused]] const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { shared_pool = nullptr; });

Pool& pool() {
  Pool* current = shared_pool;
  if (current != nullptr) return *current;
  auto fresh = std::make_unique<Pool>();
  return shared_pool.compare_exchange_strong(current, fresh.get()) ? *fresh.release() : *current;
}

int default_threads() {
  if (const char* text = std::getenv("OMP_NUM_THREADS")) {
    const long count = std::strtol(text, nullptr, 10);
    if (count > 0) return static_cast<int>(std::min<long>(count, kMostThreads));
  }
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, kMostThreads);
}

}  // namespace

int get_threads() {
  // Settled on first use, since getenv is not safe while other threads change the environment.
  if (chosen_threads == 0) chosen_threads = default_threads();
  return chosen_threads;
}

int detail::threads_on_hand() { return serving_pool ? 1 : get_threads(); }

void set_threads(Index count) {
  if (count < 0 || count > kMostThreads) {
    reject("set_threads: the count must be from 1 to ", kMostThreads,
           ", or 0 for the default; got ", count, ".");
  }
  chosen_threads = count == 0 ? default_threads() : static_cast<int>(count);
}

void parallel_for(Index tasks, int workers, Monitor& monitor,
                  const std::function<void(Index, int)>& body) {
  Job job(tasks, monitor, body);
  const auto helpers = static_cast<int>(std::min<Index>(tasks, workers) - 1);
  if (helpers > 0) {
    pool().run(job, helpers);
  } else {
    job.work(0);
  }
  job.rethrow();
}

}  // namespace cofacet

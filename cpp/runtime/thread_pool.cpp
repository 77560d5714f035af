#include "runtime/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

namespace valent {
namespace {

// The steps of one encoder pass are microseconds apart, and waking a thread takes tens of them.
constexpr std::chrono::microseconds kSpinTime{200};

template <class Condition>
bool spin_until(const Condition& met) {
  if (met()) return true;
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int turn = 0; turn < 64; ++turn) {
      if (met()) return true;
#ifdef VALENT_X86
      __builtin_ia32_pause();
#endif
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

// Lets threads spin and then sleep until a condition on atomics holds.
class Signal {
 public:
  template <class Condition>
  void wait(const Condition& met) {
    if (spin_until(met)) return;
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, met);
    --sleepers_;
  }

  void notify() {
    if (sleepers_ == 0) return;
    {
      std::lock_guard lock(mutex_);
    }
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<int> sleepers_{0};
};

// Tasks are claimed, never assigned: a worker that the system holds back delays nobody.
class Pool {
 public:
  bool try_run(size_t count, int threads, Task task, const void* context) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    const int helpers = static_cast<int>(std::min<size_t>({count, size_t(threads), 1024})) - 1;
    hire(helpers);
    task_ = task, context_ = context, count_ = count;
    unfinished_.store(count, std::memory_order_relaxed);
    offer_ = uint64_t(helpers) << kHelpersShift | count;
    offered_.notify();
    drain(-1);
    finished_.wait([&] { return unfinished_ == 0; });
    std::exception_ptr error;
    if (failed_) std::swap(error, error_), failed_ = false;
    busy_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  static constexpr int kHelpersShift = 48;
  static size_t unclaimed(uint64_t offer) { return offer & ((uint64_t{1} << kHelpersShift) - 1); }
  static bool open_to(uint64_t offer, int worker) {
    return unclaimed(offer) && worker < static_cast<int>(offer >> kHelpersShift);
  }

  void hire(int helpers) {
    try {
      for (; workers_ < helpers; ++workers_) {
        std::thread([this, worker = workers_] {
          for (;;) {
            offered_.wait([&] { return open_to(offer_, worker); });
            drain(worker);
          }
        }).detach();
      }
    } catch (const std::system_error&) {
      // At the process's thread limit the job still runs, on the threads there are.
    }
  }

  void drain(int worker) {
    for (uint64_t offer = offer_; open_to(offer, worker);) {
      if (!offer_.compare_exchange_weak(offer, offer - 1)) continue;
      try {
        if (!failed_) task_(context_, count_ - unclaimed(offer));
      } catch (...) {
        if (!failed_.exchange(true)) error_ = std::current_exception();
      }
      if (--unfinished_ == 0) finished_.notify();
      offer = offer_;
    }
  }

  alignas(64) std::atomic<uint64_t> offer_{0};  // workers invited, and tasks not yet claimed
  Task task_ = nullptr;
  const void* context_ = nullptr;
  size_t count_ = 0;
  std::atomic<size_t> unfinished_{0};
  alignas(64) std::atomic<bool> failed_{false};
  std::exception_ptr error_;
  Signal offered_, finished_;
  alignas(64) std::atomic<bool> busy_{false};
  int workers_ = 0;
};

// Never freed: detached workers outlive static destructors, and a child cannot unlock its copy.
Pool* pool = [] {
  pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
  return new Pool;
}();

}  // namespace

void run_on_pool(size_t count, int threads, Task task, const void* context) {
  if (pool->try_run(count, threads, task, context)) return;
  for (size_t index = 0; index < count; ++index) task(context, index);
}

}  // namespace valent
